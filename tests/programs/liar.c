/* Hand-written assembly that uses %rbp for data and does not say so in its unwind table. */
#include "common.h"

void liar(void);
__asm__(".text\n.globl liar\n.type liar, @function\nliar: .cfi_startproc\n"
        "mov %rbp, %rdx\n mov $8, %ebp\n mov $1000000, %eax\n"
        "1: dec %eax\n jnz 1b\n"
        "mov %rdx, %rbp\n ret\n.cfi_endproc\n.size liar, .-liar");

int main(void)
{
    FOR_CPU (0.3)
        liar();
    return 0;
}
