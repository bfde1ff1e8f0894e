/* Processors whose instructions are two or four bytes long. A far target is put together in a
 * register by the instructions just before the branch, which `pending` follows. */
#include "analyzer/symbols/decoder.h"

static bool begin_address(struct decoder *decoder, const struct branch *branch, unsigned number,
                          uint64_t value)
{
    decoder->pending.is_known = true;
    decoder->pending.is_loaded = false;
    decoder->pending.number = number;
    decoder->pending.value = value;
    decoder->pending.began = branch->address;
    return false;
}

static bool is_pending(const struct decoder *decoder, unsigned number)
{
    return decoder->pending.is_known && decoder->pending.number == number;
}

/* Follows `to = from + offset`, or a load from there. */
static bool continue_address(struct decoder *decoder, unsigned to, unsigned from, uint64_t offset,
                             bool loads)
{
    if (is_pending(decoder, from) && !decoder->pending.is_loaded) {
        decoder->pending.number = to;
        decoder->pending.value += offset;
        decoder->pending.is_loaded = loads;
    } else if (is_pending(decoder, to)) {
        decoder->pending.is_known = false;
    }
    return false;
}

static bool branch_to_register(const struct decoder *decoder, struct branch *branch, bool is_call,
                               unsigned number)
{
    const unsigned longest_sequence = 16;
    if (!is_pending(decoder, number) || branch->address - decoder->pending.began > longest_sequence)
        return set_branch(branch, is_call, BRANCH_COMPUTED, 0);
    return set_branch(branch, is_call, decoder->pending.is_loaded ? BRANCH_SLOT : BRANCH_DIRECT,
                      decoder->pending.value);
}

static bool branch_by(struct branch *branch, bool is_call, uint64_t offset)
{
    return set_branch(branch, is_call, BRANCH_DIRECT, branch->address + offset);
}

bool decode_aarch64(struct decoder *decoder, struct branch *branch)
{
    uint32_t word = cursor_number(&decoder->code, 4);
    unsigned to = bits(word, 0, 5), from = bits(word, 5, 5);
    uint64_t near = 4 * sign_extend(word >> 5, 19);
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        return branch_by(branch, word >> 31, 4 * sign_extend(word, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return branch_by(branch, false, near);
    if ((word & 0x7e000000) == 0x36000000) /* tbz */
        return branch_by(branch, false, 4 * sign_extend(word >> 5, 14));
    if ((word & 0xfedff000) == 0xd61f0000) /* br, blr, and their authenticating forms */
        return branch_to_register(decoder, branch, bits(word, 21, 1), from);
    if ((word & 0x9f000000) == 0x90000000) /* adrp */
        return begin_address(decoder, branch, to,
                             (branch->address & ~0xfffULL) + ((near + bits(word, 29, 2)) << 12));
    if ((word & 0xff000000) == 0x58000000) { /* ldr of a literal */
        begin_address(decoder, branch, to, branch->address);
        return continue_address(decoder, to, to, near, true);
    }
    if ((word & 0xffc00000) == 0xf9400000) /* ldr */
        return continue_address(decoder, to, from, 8 * bits(word, 10, 12), true);
    if ((word & 0xffc00000) == 0x91000000) /* add */
        return continue_address(decoder, to, from, bits(word, 10, 12), false);
    if (is_pending(decoder, to))
        decoder->pending.is_known = false;
    return false;
}

enum { ARM_IP = 12, ARM_LR = 14, ARM_PC = 15 };

static bool decode_wide_thumb(unsigned first, unsigned second, struct branch *branch)
{
    if ((first & 0xf800) != 0xf000 || !(second & 0x8000))
        return false;
    uint64_t sign = bits(first, 10, 1), j1 = bits(second, 13, 1), j2 = bits(second, 11, 1);
    uint64_t low = 2 * bits(second, 0, 11);
    if (!(second & 0x5000)) { /* b.cond, unless the condition makes it a system instruction */
        uint64_t offset = sign << 20 | j2 << 19 | j1 << 18 | bits(first, 0, 6) << 12 | low;
        return bits(first, 7, 3) != 7 && branch_by(branch, false, 4 + sign_extend(offset, 21));
    }
    uint64_t offset = sign << 24 | (uint64_t)(j1 == sign) << 23 | (j2 == sign) << 22 |
                      bits(first, 0, 10) << 12 | low;
    branch_by(branch, second & 0x4000, 4 + sign_extend(offset, 25)); /* b, bl, blx */
    if (!(second & 0x1000))
        branch->target &= ~3ULL;
    return true;
}

static bool decode_thumb(struct decoder *decoder, struct branch *branch)
{
    unsigned half = cursor_number(&decoder->code, 2);
    if (half >= 0xe800)
        return decode_wide_thumb(half, cursor_number(&decoder->code, 2), branch);
    if (half >= 0xe000) /* b */
        return branch_by(branch, false, 4 + 2 * sign_extend(half, 11));
    if (half >= 0xd000 && half < 0xde00) /* b.cond */
        return branch_by(branch, false, 4 + 2 * sign_extend(half, 8));
    return (half & 0xff07) == 0x4700 && half != 0x4770 && /* bx and blx, but not bx lr */
           set_branch(branch, half & 0x80, BRANCH_COMPUTED, 0);
}

bool decode_arm(struct decoder *decoder, struct branch *branch)
{
    if (decoder->is_thumb)
        return decode_thumb(decoder, branch);
    uint32_t word = cursor_number(&decoder->code, 4);
    uint64_t offset = 8 + 4 * sign_extend(word, 24);
    uint32_t constant = (bits(word, 0, 8) * 0x100000001) >> 2 * bits(word, 8, 4);
    if ((word & 0xfe000000) == 0xfa000000) /* blx */
        return branch_by(branch, true, offset + 2 * bits(word, 24, 1));
    if ((word & 0x0e000000) == 0x0a000000) /* b, bl */
        return branch_by(branch, bits(word, 24, 1), offset);
    if ((word & 0x0fffffd0) == 0x012fff10) /* bx, blx */
        return bits(word, 0, 6) != (0x10 | ARM_LR) &&
               set_branch(branch, word & 0x20, BRANCH_COMPUTED, 0);
    if ((word & 0xfffff000) == 0xe28fc000) /* a stub's add ip, pc */
        return begin_address(decoder, branch, ARM_IP, branch->address + 8 + constant);
    if ((word & 0xfffff000) == 0xe28cc000) /* its add ip, ip */
        return continue_address(decoder, ARM_IP, ARM_IP, constant, false);
    if ((word & 0xfffff000) != 0xe5bcf000) /* its ldr pc, [ip] */
        return false;
    continue_address(decoder, ARM_PC, ARM_IP, bits(word, 0, 12), true);
    return branch_to_register(decoder, branch, false, ARM_PC);
}

enum { RISCV_RA = 1 };

static bool decode_short_riscv(const struct decoder *decoder, unsigned half, struct branch *branch)
{
    bool is_call = (half & 0xe003) == 0x2001 && !decoder->is_64_bit;
    if (is_call || (half & 0xe003) == 0xa001) { /* c.jal, c.j */
        uint64_t offset = bits(half, 12, 1) << 11 | bits(half, 11, 1) << 4 | bits(half, 9, 2) << 8 |
                          bits(half, 8, 1) << 10 | bits(half, 7, 1) << 6 | bits(half, 6, 1) << 7 |
                          bits(half, 3, 3) << 1 | bits(half, 2, 1) << 5;
        return branch_by(branch, is_call, sign_extend(offset, 12));
    }
    return (half & 0xe07f) == 0x8002 && bits(half, 7, 5) && half != 0x8082 && /* c.jr, c.jalr */
           set_branch(branch, bits(half, 12, 1), BRANCH_COMPUTED, 0);
}

bool decode_riscv(struct decoder *decoder, struct branch *branch)
{
    uint32_t word = cursor_number(&decoder->code, 2);
    if (bits(word, 0, 2) != 3)
        return decode_short_riscv(decoder, word, branch);
    word |= cursor_number(&decoder->code, 2) << 16;
    unsigned to = bits(word, 7, 5), from = bits(word, 15, 5);
    uint64_t offset = sign_extend(word >> 20, 12);
    switch (bits(word, 0, 7)) {
    case 0x6f: /* jal */
        offset = bits(word, 31, 1) << 20 | bits(word, 12, 8) << 12 | bits(word, 20, 1) << 11 |
                 bits(word, 21, 10) << 1;
        return branch_by(branch, to == RISCV_RA, sign_extend(offset, 21));
    case 0x17: /* auipc */
        return begin_address(decoder, branch, to, branch->address + sign_extend(word & ~0xfff, 32));
    case 0x03: /* a load */
        return continue_address(decoder, to, from, offset, true);
    case 0x67: /* jalr */
        if (!decoder->pending.is_loaded)
            continue_address(decoder, from, from, offset, false);
        return (to || from != RISCV_RA) &&
               branch_to_register(decoder, branch, to == RISCV_RA, from);
    default:
        decoder->pending.is_known = false;
        return false;
    }
}

bool decode_powerpc(struct decoder *decoder, struct branch *branch)
{
    uint32_t word = cursor_number(&decoder->code, 4);
    if ((word & 0xfc000002) == 0x48000000) /* b, bl */
        return branch_by(branch, word & 1, sign_extend(word & ~3, 26));
    return (word & 0xfc0007fe) == 0x4c000420 && /* bctr, bctrl */
           set_branch(branch, word & 1, BRANCH_COMPUTED, 0);
}

/* On MIPS and SPARC a call returns past the instruction in its delay slot. */
bool decode_mips(struct decoder *decoder, struct branch *branch)
{
    uint32_t word = cursor_number(&decoder->code, 4);
    branch->end = branch->address + 8;
    if (decoder->is_thumb) /* MIPS16 or microMIPS */
        return false;
    if (word >> 27 == 1) /* j, jal */
        return set_branch(branch, bits(word, 26, 1), BRANCH_DIRECT,
                          ((branch->address + 4) & ~0xfffffffULL) | 4 * bits(word, 0, 26));
    if (word >> 16 == 0x0411 || word >> 16 == 0x1000) /* bal, b */
        return branch_by(branch, word >> 16 == 0x0411, 4 + 4 * sign_extend(word, 16));
    return (word & 0xfc1f003e) == 8 && bits(word, 21, 5) != 31 && /* jr and jalr, but not jr ra */
           set_branch(branch, bits(word, 11, 5), BRANCH_COMPUTED, 0);
}

bool decode_sparc(struct decoder *decoder, struct branch *branch)
{
    uint32_t word = cursor_number(&decoder->code, 4);
    branch->end = branch->address + 8;
    if (word >> 30 == 1) /* call */
        return branch_by(branch, true, 4 * sign_extend(word, 30));
    return (word & 0xfff80000) == 0x9fc00000 && /* jmpl that links */
           set_branch(branch, true, BRANCH_COMPUTED, 0);
}

bool decode_alpha(struct decoder *decoder, struct branch *branch)
{
    uint32_t word = cursor_number(&decoder->code, 4);
    if (word >> 26 == 0x34) /* bsr */
        return branch_by(branch, true, 4 + 4 * sign_extend(word, 21));
    return (word & 0xfc00c000) == 0x68004000 &&
           set_branch(branch, true, BRANCH_COMPUTED, 0); /* jsr */
}
