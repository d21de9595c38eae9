/* The adapter for libopcodes. */
#include "nios-gprof/program/disassembler.h"

#include "src/program/object_file.h"

#include "nios-gprof/base/sort.h"

#include <dis-asm.h>

struct disassembler {
    const struct isa *isa; /* may be NULL */
    const struct target *target;
    bfd *file; /* through its machine's own back end, which reads its attributes; or NULL */

    char mode;                /* that libopcodes is set up for */
    disassembler_ftype print; /* NULL if it is not */
    struct disassemble_info info;
    char options[64]; /* a copy, as libopcodes may write to it */

    ARRAY(struct instruction) decoded; /* the span in hand, where libopcodes cannot divide it */
};

PRINTF_LIKE(2) static int append(void *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    instruction_append_list(text, format, arguments);
    va_end(arguments);
    return 0;
}

#ifdef OPCODES_WITHOUT_STYLES /* before binutils 2.39 */
#define APPENDERS append
#else
#define APPENDERS append, append_styled

PRINTF_LIKE(3)
static int append_styled(void *text, enum disassembler_style style, const char *format, ...)
{
    (void)style;
    va_list arguments;
    va_start(arguments, format);
    instruction_append_list(text, format, arguments);
    va_end(arguments);
    return 0;
}
#endif

static void append_address(bfd_vma address, struct disassemble_info *info)
{
    const struct disassembler *self = info->application_data;
    instruction_append_address(info->stream, address & target_address_mask(self->target));
}

static void ignore_memory_error(int status, bfd_vma address, struct disassemble_info *info)
{
    (void)status, (void)address, (void)info;
}

static void close_opcodes(struct disassembler *self)
{
    if (self->print)
        disassemble_free_target(&self->info);
    self->print = NULL;
}

static void open_opcodes(struct disassembler *self, char mode)
{
    struct opcodes_setup setup = {.big_endian = self->target->big_endian};
    const bfd_arch_info_type *own = self->file ? bfd_get_arch_info(self->file) : NULL;
    const bfd_arch_info_type *machine = self->isa ? NULL : own;
    if (self->isa && self->isa->opcodes)
        setup = self->isa->opcodes(self->target, mode);
    if (setup.architecture)
        machine = bfd_scan_arch(setup.architecture);
    self->mode = mode;
    if (!machine)
        return;
    /* --isa may have chosen another machine than the file's. */
    bfd *file = own && own->arch == machine->arch ? self->file : NULL;
    if (file && own->bits_per_address == machine->bits_per_address && !own->the_default)
        machine = own;
    self->print = disassembler(machine->arch, setup.big_endian, machine->mach, file);
    if (!self->print)
        return;

    struct disassemble_info *info = &self->info;
    init_disassemble_info(info, NULL, APPENDERS);
    info->application_data = self;
    info->arch = machine->arch;
    info->mach = machine->mach;
    info->endian = info->endian_code = setup.big_endian ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
    info->print_address_func = append_address;
    info->memory_error_func = ignore_memory_error;
    /* Some machines find the file's attributes by way of a section. */
    for (asection *at = file ? file->sections : NULL; at && !info->section; at = at->next)
        info->section = at->flags & SEC_CODE ? at : NULL;
    if (setup.options) {
        snprintf(self->options, sizeof self->options, "%s", setup.options);
        info->disassembler_options = self->options;
    }
    disassemble_init_for_target(info);
}

static struct disassembler *create(const struct isa *isa, const struct target *target, bfd *file)
{
    struct disassembler *self = NEW_ARRAY(struct disassembler, 1);
    *self = (struct disassembler){.isa = isa, .target = target, .file = file};
    open_opcodes(self, 0);
    return self;
}

struct disassembler *disassembler_create(const struct isa *isa, const struct target *target)
{
    return create(isa, target, NULL);
}

struct disassembler *disassembler_for_image(const struct image *image)
{
    return create(image->isa, &image->target, object_file_native(image));
}

bool disassembler_knows_machine(const struct disassembler *self)
{
    return self->print || (self->isa && self->isa->print);
}

void disassembler_destroy(struct disassembler *self)
{
    close_opcodes(self);
    free(self->decoded.items);
    free(self);
}

static size_t print_with_opcodes(struct disassembler *self, const struct code_span *span,
                                 size_t offset, struct instruction_text *text)
{
    /* It takes the bytes as writable, but only reads them. */
    struct disassemble_info *info = &self->info;
    info->buffer = (bfd_byte *)span->bytes;
    info->buffer_vma = span->address;
    info->buffer_length = span->size;
    info->stream = text;
    int size = self->print(span->address + offset, info);
    return size > 0 ? (size_t)size : 0;
}

static void keep_instruction(void *context, const struct instruction *instruction)
{
    struct disassembler *self = context;
    *ARRAY_PUSH(&self->decoded) = *instruction;
}

static const struct instruction *decode(struct disassembler *self, const struct code_span *span,
                                        size_t offset)
{
    uint64_t address = span->address + offset;
    if (offset == 0) {
        struct code code = {self->target, NULL, address, address + span->size, span, 1, false};
        self->decoded.count = 0;
        isa_list_instructions(self->isa, &code, &(struct instruction_sink){self, keep_instruction});
    }
    const struct instruction *all = self->decoded.items;
    size_t at = LOWER_BOUND(all, self->decoded.count, address, address);
    return at < self->decoded.count && all[at].address == address ? &all[at] : NULL;
}

/* False if libopcodes does not know the instruction. */
static bool print_rewritten(struct disassembler *self, const struct instruction *instruction,
                            struct instruction_text *text)
{
    uint8_t bytes[8];
    struct code_span copy = {bytes, MIN(instruction->size, sizeof bytes), instruction->address, 0};
    memcpy(bytes, instruction->bytes, copy.size);
    self->isa->rewrite_for_opcodes(self->target, bytes, copy.size);
    return print_with_opcodes(self, &copy, 0, text) == instruction->size && text->text[0] != '.' &&
           strcmp(text->text, self->isa->unknown_mnemonic) != 0;
}

/* With no mnemonic, the scanner still knows the instruction's size and what it does to control. */
static size_t print_decoded(struct disassembler *self, const struct instruction *instruction,
                            struct instruction_text *text)
{
    static const char *const effects[] = {
        [CONTROL_CALL] = "call",
        [CONTROL_JUMP] = "jump",
        [CONTROL_SWITCH] = "switch",
        [CONTROL_RETURN] = "return",
        [CONTROL_EXCEPTION_RETURN] = "return from exception",
        [CONTROL_TRAP] = "trap",
        [CONTROL_BREAKPOINT] = "breakpoint",
    };
    if (!instruction)
        return 0;
    if (self->print && print_rewritten(self, instruction, text))
        return instruction->size;
    *text = (struct instruction_text){0};
    for (uint32_t i = 0; i < instruction->size; i++)
        instruction_append(text, "%s0x%02x", i ? ", " : ".byte\t", instruction->bytes[i]);
    bool has_target =
        (instruction->control == CONTROL_CALL || instruction->control == CONTROL_JUMP) &&
        !instruction->is_indirect;
    if (instruction->control != CONTROL_NONE)
        instruction_append(text, " # %s%s%s", instruction->condition ? "may " : "",
                           effects[instruction->control], has_target ? " " : "");
    if (has_target)
        instruction_append_address(text, instruction->target);
    return instruction->size;
}

size_t disassembler_print(struct disassembler *self, const struct code_span *span, size_t offset,
                          struct instruction_text *text)
{
    if (span->mode != self->mode) {
        close_opcodes(self);
        open_opcodes(self, span->mode);
    }
    size_t left = span->size - offset, size = 0;
    *text = (struct instruction_text){0};
    if (self->print && !(self->isa && self->isa->rewrite_for_opcodes))
        size = print_with_opcodes(self, span, offset, text);
    else if (self->isa && self->isa->print)
        size = self->isa->print(self->target, span, offset, text);
    else if (self->isa)
        size = print_decoded(self, decode(self, span, offset), text);
    if (size > 0 && size <= left && text->text[0])
        return size;

    *text = (struct instruction_text){0};
    instruction_append(text, ".byte\t0x%02x", span->bytes[offset]);
    return 1;
}
