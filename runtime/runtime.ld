/* SPDX-License-Identifier: MIT */
/* Joins the runtime's code into one piece, so that it can tell its own frames in a static link. */
SECTIONS
{
    .text : {
        HIDDEN(runtime_code_begin = .);
        *(.text .text.*)
        HIDDEN(runtime_code_end = .);
    }
}
