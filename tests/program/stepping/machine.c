/* Stepping QEMU through its GDB server is a hundred times too slow for millions of instructions. */
#include "machine.h"

#include "nios-gprof/base/bytes.h"

#include <unicorn/unicorn.h>

enum { MOST_INSTRUCTIONS = 20000000 };

struct unicorn_run {
    const struct machine *machine;
    int names[32];
    int count;
    bool is_arm;
    uint64_t next;   /* the address after the last instruction */
    int conditional; /* how many from there on are in a Thumb IT block */
};

static uint64_t halfword_at(const struct unicorn_run *run, uint64_t address)
{
    return load_uint(run->machine->memory + address, 2, false);
}

/* Unicorn leaves out the instructions of an IT block whose condition fails. */
static void show_skipped(struct unicorn_run *run, struct core_state core, uint64_t address)
{
    for (core.pc = run->next; run->conditional > 0 && core.pc != address; run->conditional--) {
        run->machine->before_instruction(run->machine->context, &core);
        core.pc += halfword_at(run, core.pc) >= 0xe800 ? 4 : 2;
    }
    run->conditional -= run->conditional > 0;
}

static void on_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *context)
{
    struct unicorn_run *run = context;
    struct core_state core = {.pc = address};
    for (int i = 0; i < run->count; i++) {
        uint32_t value;
        uc_reg_read(engine, run->names[i], &value);
        core_state_set(&core, i, value);
    }
    show_skipped(run, core, address);
    run->machine->before_instruction(run->machine->context, &core);
    run->next = address + size;
    unsigned code = halfword_at(run, address);
    if (run->is_arm && size == 2 && code >> 8 == 0xbf && (code & 15))
        run->conditional = 4 - __builtin_ctz(code);
}

bool run_unicorn(const struct machine *machine, bool is_arm)
{
    struct unicorn_run run = {machine, .count = is_arm ? 15 : 32, is_arm};
    for (int i = 0; i < run.count; i++)
        run.names[i] = !is_arm  ? UC_RISCV_REG_X0 + i
                       : i < 13 ? UC_ARM_REG_R0 + i
                       : i < 14 ? UC_ARM_REG_SP
                                : UC_ARM_REG_LR;
    uc_engine *engine;
    uc_hook hook;
    uint32_t top = MEMORY_BYTES, pc = 0, float_unit_on = 1 << 30;
    if (uc_open(is_arm ? UC_ARCH_ARM : UC_ARCH_RISCV, is_arm ? UC_MODE_ARM : UC_MODE_RISCV32,
                &engine))
        return false;
    uc_mem_map_ptr(engine, 0, MEMORY_BYTES, UC_PROT_ALL, machine->memory);
    uc_reg_write(engine, is_arm ? UC_ARM_REG_SP : UC_RISCV_REG_SP, &top);
    if (is_arm)
        uc_reg_write(engine, UC_ARM_REG_FPEXC, &float_unit_on);
    uc_hook_add(engine, &hook, UC_HOOK_CODE, on_instruction, &run, 1, 0);
    uc_emu_start(engine, machine->start, machine->end, 0, MOST_INSTRUCTIONS);
    uc_reg_read(engine, is_arm ? UC_ARM_REG_PC : UC_RISCV_REG_PC, &pc);
    uc_close(engine);
    return pc == machine->end;
}

/* Operations that have a form with a register and one with a constant share a code. */
static bool calculate(unsigned code, uint32_t a, uint32_t b, uint32_t *result)
{
    switch (code) {
    case 0x02:
    case 0x03:
        *result = a << (b & 31) | a >> (-b & 31);
        break;
    case 0x06:
        *result = ~(a | b);
        break;
    case 0x07:
        *result = (uint32_t)((uint64_t)a * b >> 32);
        break;
    case 0x08:
        *result = (int32_t)a >= (int32_t)b;
        break;
    case 0x0b:
        *result = a >> (b & 31) | a << (-b & 31);
        break;
    case 0x0e:
        *result = a & b;
        break;
    case 0x10:
        *result = (int32_t)a < (int32_t)b;
        break;
    case 0x12:
    case 0x13:
        *result = a << (b & 31);
        break;
    case 0x16:
        *result = a | b;
        break;
    case 0x18:
        *result = a != b;
        break;
    case 0x1a:
    case 0x1b:
        *result = a >> (b & 31);
        break;
    case 0x1e:
        *result = a ^ b;
        break;
    case 0x20:
        *result = a == b;
        break;
    case 0x27:
        *result = a * b;
        break;
    case 0x28:
        *result = a >= b;
        break;
    case 0x30:
        *result = a < b;
        break;
    case 0x31:
        *result = a + b;
        break;
    case 0x39:
        *result = a - b;
        break;
    case 0x3a:
    case 0x3b:
        *result = (uint32_t)((int32_t)a >> (b & 31));
        break;
    default:
        return false;
    }
    return true;
}

/* Returns false at an instruction that compilers do not use. */
static bool step_nios2(uint8_t *memory, uint32_t *r, uint32_t *pc)
{
    uint32_t word = (uint32_t)load_uint(memory + *pc % MEMORY_BYTES, 4, false), next = *pc += 4;
    uint32_t op = word & 63, a = r[word >> 27], *b = &r[word >> 22 & 31], *c = &r[word >> 17 & 31];
    uint32_t low = word >> 6 & 0xffff, extended = (uint32_t)(int16_t)low, code = word >> 11 & 63;
    uint8_t *place = memory + (a + extended) % MEMORY_BYTES;
    uint32_t taken = 1;
    switch (op) {
    case 0x00:
        r[31] = next; /* fall through */
    case 0x01:
        *pc = word >> 6 << 2;
        return true;
    case 0x03:
    case 0x0b:
    case 0x17:
        *b = (uint32_t)load_uint(place, 1 << (op >> 3), false);
        return true;
    case 0x07:
        *b = (uint32_t)(int8_t)*place;
        return true;
    case 0x0f:
        *b = (uint32_t)(int16_t)load_uint(place, 2, false);
        return true;
    case 0x05:
    case 0x0d:
    case 0x15:
        store_uint(place, 1 << (op >> 3), false, *b);
        return true;
    case 0x0e:
    case 0x16:
    case 0x1e:
    case 0x26:
    case 0x2e:
    case 0x36:
        calculate(op - 6, a, *b, &taken); /* fall through */
    case 0x06:
        *pc += taken ? extended : 0;
        return true;
    case 0x04:
        return calculate(0x31, a, extended, b);
    case 0x24:
        return calculate(0x27, a, extended, b);
    case 0x08:
    case 0x10:
    case 0x18:
    case 0x20:
        return calculate(op, a, extended, b);
    case 0x28:
    case 0x30:
        return calculate(op, a, low, b);
    case 0x0c:
    case 0x14:
    case 0x1c:
        return calculate(op + 2, a, low, b);
    case 0x2c:
    case 0x34:
    case 0x3c:
        return calculate(op - 0x1e, a, low << 16, b);
    case 0x3a:
        break;
    default:
        return false;
    }
    if (code == 0x1d)
        r[31] = next;
    if (code == 0x05 || code == 0x0d || code == 0x1d)
        *pc = a;
    else
        return calculate(code, a, (code & 7) == 2 ? low & 31 : *b, c);
    return true;
}

bool run_nios2(const struct machine *machine)
{
    uint32_t registers[32] = {[27] = MEMORY_BYTES}, pc = (uint32_t)machine->start;
    for (unsigned count = 0; count < MOST_INSTRUCTIONS && pc != machine->end && pc != 0; count++) {
        struct core_state core = {.pc = pc};
        registers[0] = 0;
        for (unsigned i = 0; i < COUNT_OF(registers); i++)
            core_state_set(&core, i, registers[i]);
        machine->before_instruction(machine->context, &core);
        if (!step_nios2(machine->memory, registers, &pc))
            break;
    }
    return pc == machine->end;
}
