/* x86 and x86-64. Instructions vary in length, so telling a branch from bytes that look like one
 * takes the length of every instruction before it. Only that much is decoded. */
#include "analyzer/symbols/decoder.h"
#include "analyzer/symbols/imports.h"
#include "analyzer/symbols/internal.h"

/* What follows each opcode, sixteen to a row:
 *   .  nothing            m  ModRM               p  it is a prefix
 *   b  1 byte             B  ModRM and 1 byte    a  an address
 *   w  2 bytes            e  3 bytes             f  a far pointer
 *   z  2 or 4 bytes       Z  ModRM and the same  v  2, 4 or 8 bytes
 *   t  ModRM, and as b if it is TEST             T  ModRM, and as z if it is TEST
 *   j  a jump's 1 byte    J  a jump's 4 bytes    C  a call's 4 bytes */
static const char one_byte_operands[] = "mmmmbz..mmmmbz.."
                                        "mmmmbz..mmmmbz.."
                                        "mmmmbzp.mmmmbzp."
                                        "mmmmbzp.mmmmbzp."
                                        "................"
                                        "................"
                                        "..mmppppzZbB...."
                                        "jjjjjjjjjjjjjjjj"
                                        "BZBBmmmmmmmmmmmm"
                                        "..........f....."
                                        "aaaa....bz......"
                                        "bbbbbbbbvvvvvvvv"
                                        "BBw.mmBZe.w..b.."
                                        "mmmmbb..mmmmmmmm"
                                        "jjjjbbbbCJfj...."
                                        "p.pp..tT......mm";

/* After 0F. */
static const char two_byte_operands[] = "mmmm.........m.B"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmm....mmmmmmmm"
                                        "................"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmmmmmmmmmmmmm"
                                        "BBBBmmm.mmmmmmmm"
                                        "JJJJJJJJJJJJJJJJ"
                                        "mmmmmmmmmmmmmmmm"
                                        "...mBmmm...mBmmm"
                                        "mmmmmmmmmmBmmmmm"
                                        "mmBmBBBm........"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmmmmmmmmmmmmm";

enum {
    ESCAPE = 0x0f,
    EVEX = 0x62,
    OPERAND_SIZE = 0x66,
    ADDRESS_SIZE = 0x67,
    XOP = 0x8f,
    LONG_VEX = 0xc4,
    SHORT_VEX = 0xc5,
    INDIRECT_GROUP = 0xff,
};

struct instruction {
    bool short_operand, short_address, wide_operand;
    unsigned opcode; /* its first byte */
    unsigned mode, operation, base;
    uint64_t displacement;
};

static unsigned next_byte(struct decoder *decoder)
{
    return cursor_number(&decoder->code, 1);
}

static void read_prefixes(struct decoder *decoder, struct instruction *instruction)
{
    for (;;) {
        unsigned byte = instruction->opcode = next_byte(decoder);
        bool is_rex = decoder->is_64_bit && (byte & 0xf0) == 0x40;
        if (!is_rex && one_byte_operands[byte] != 'p')
            return;
        instruction->wide_operand = is_rex && (byte & 8);
        instruction->short_operand |= byte == OPERAND_SIZE;
        instruction->short_address |= byte == ADDRESS_SIZE;
    }
}

static char operands_in_map(unsigned map, unsigned opcode)
{
    if (map == 1)
        return two_byte_operands[opcode];
    return map == 3 || map == 8 ? 'B' : map == 10 ? 'Z' : 'm';
}

/* The vector prefixes reuse old opcodes, with second bytes that those could not have. */
static char read_opcode(struct decoder *decoder, unsigned first)
{
    struct cursor *code = &decoder->code;
    unsigned second = cursor_left(code) ? code->bytes[code->offset] : 0;
    bool may_be_vector = decoder->is_64_bit || second >= 0xc0;
    unsigned map, skipped;
    if (first == ESCAPE) {
        map = second == 0x38 ? 2 : second == 0x3a ? 3 : 1;
        skipped = map > 1;
    } else if (first == SHORT_VEX && may_be_vector) {
        map = skipped = 1;
    } else if ((first == LONG_VEX && may_be_vector) || (first == XOP && bits(second, 0, 5) >= 8)) {
        map = bits(second, 0, 5);
        skipped = 2;
    } else if (first == EVEX && may_be_vector) {
        map = bits(second, 0, 3);
        skipped = 3;
    } else {
        return one_byte_operands[first];
    }
    cursor_take(code, skipped);
    return operands_in_map(map, next_byte(decoder));
}

static void read_modrm(struct decoder *decoder, struct instruction *instruction)
{
    unsigned byte = next_byte(decoder), mode = instruction->mode = byte >> 6;
    unsigned base = instruction->base = bits(byte, 0, 3), size = 0;
    instruction->operation = bits(byte, 3, 3);
    if (mode == 3)
        return;
    if (instruction->short_address && !decoder->is_64_bit) {
        size = !mode && base == 6 ? 2 : mode;
    } else {
        if (base == 4)
            base = bits(next_byte(decoder), 0, 3);
        size = mode == 2 || (!mode && base == 5) ? 4 : mode;
    }
    if (size)
        instruction->displacement = sign_extend(cursor_number(&decoder->code, size), 8 * size);
}

static unsigned immediate_size(const struct decoder *decoder, const struct instruction *instruction,
                               char operands)
{
    unsigned word = instruction->short_operand && !instruction->wide_operand ? 2 : 4;
    switch (operands) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'J':
    case 'C':
        return 4;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return instruction->wide_operand ? 8 : word;
    case 'f':
        return word + 2;
    case 'a':
        return (decoder->is_64_bit ? 8 : 4) >> instruction->short_address;
    case 't':
        return instruction->operation < 2;
    case 'T':
        return instruction->operation < 2 ? word : 0;
    default:
        return 0;
    }
}

/* i386 code reaches the GOT through any register, so a slot there is a guess. It is kept only if it
 * is one that the dynamic linker fills. */
static bool indirect_branch(const struct decoder *decoder, const struct instruction *instruction,
                            uint64_t end, struct branch *branch)
{
    bool is_call = instruction->operation == 2;
    if (!is_call && instruction->operation != 4)
        return false;
    uint64_t offset = instruction->displacement;
    if (!instruction->mode && instruction->base == 5)
        return set_branch(branch, is_call, BRANCH_SLOT, offset + (decoder->is_64_bit ? end : 0));
    if (!decoder->is_64_bit && instruction->mode == 2 && instruction->base != 4 &&
        binary_import_at(decoder->binary, (uint32_t)(decoder->binary->got + offset)))
        return set_branch(branch, is_call, BRANCH_SLOT, decoder->binary->got + offset);
    return set_branch(branch, is_call, BRANCH_COMPUTED, 0);
}

bool decode_x86(struct decoder *decoder, struct branch *branch)
{
    struct instruction instruction = {0};
    read_prefixes(decoder, &instruction);
    char operands = read_opcode(decoder, instruction.opcode);
    if (operands == 'm' || operands == 'B' || operands == 'Z' || operands == 't' || operands == 'T')
        read_modrm(decoder, &instruction);
    unsigned size = immediate_size(decoder, &instruction, operands);
    uint64_t immediate = size ? cursor_number(&decoder->code, size) : 0;
    uint64_t end = decoder->start + decoder->code.offset;
    if (operands == 'j' || operands == 'J' || operands == 'C')
        return set_branch(branch, operands == 'C', BRANCH_DIRECT,
                          end + sign_extend(immediate, operands == 'j' ? 8 : 32));
    return instruction.opcode == INDIRECT_GROUP &&
           indirect_branch(decoder, &instruction, end, branch);
}
