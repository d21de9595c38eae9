/* The adapter for libopcodes, which is loaded only here: relocating it takes longer than most runs.
 */
#include "src/report/disassembly/printer.h"

#include "nios-gprof/base/memory.h"

#include <dis-asm.h>
#include <dlfcn.h>

/* bfd_scan_arch must know the same targets, so it too comes by way of the library. */
struct opcodes_library {
    __typeof__(bfd_scan_arch) *bfd_scan_arch;
    __typeof__(disassembler) *disassembler;
    __typeof__(init_disassemble_info) *init_disassemble_info;
    __typeof__(disassemble_init_for_target) *disassemble_init_for_target;
    __typeof__(disassemble_free_target) *disassemble_free_target;
};

struct printer {
    const struct isa *isa;
    const struct target *target;
    struct opcodes_library library;

    char mode;                /* that libopcodes is set up for */
    disassembler_ftype print; /* NULL if it is not */
    struct disassemble_info info;
    char options[64]; /* a copy, as libopcodes may write to it */
};

PRINTF_LIKE(2) static int append(void *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    instruction_append_list(text, format, arguments);
    va_end(arguments);
    return 0;
}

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

static void append_address(bfd_vma address, struct disassemble_info *info)
{
    const struct printer *printer = info->application_data;
    instruction_append_address(info->stream,
                               printer->target->pointer_bytes == 8 ? address : (uint32_t)address);
}

static void ignore_memory_error(int status, bfd_vma address, struct disassemble_info *info)
{
    (void)status, (void)address, (void)info;
}

/* False if dlerror has something to say. The library stays loaded, as it keeps tables for good. */
static bool load_library(struct opcodes_library *library)
{
    static const char *const names[] = {OPCODES_LIBRARIES};
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !handle; i++)
        handle = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
#define LOAD(name) (library->name = (__typeof__(name) *)dlsym(handle, #name))
    return handle && LOAD(bfd_scan_arch) && LOAD(disassembler) && LOAD(init_disassemble_info) &&
           LOAD(disassemble_init_for_target) && LOAD(disassemble_free_target);
#undef LOAD
}

static struct opcodes_setup setup_for(const struct printer *printer, char mode)
{
    const struct isa *isa = printer->isa;
    return isa->opcodes ? isa->opcodes(printer->target, mode) : (struct opcodes_setup){0};
}

static void close_opcodes(struct printer *printer)
{
    if (printer->print)
        printer->library.disassemble_free_target(&printer->info);
    printer->print = NULL;
}

static void open_opcodes(struct printer *printer, char mode)
{
    struct opcodes_setup setup = setup_for(printer, mode);
    const bfd_arch_info_type *architecture =
        setup.architecture ? printer->library.bfd_scan_arch(setup.architecture) : NULL;
    printer->mode = mode;
    if (!architecture)
        return;
    printer->print = printer->library.disassembler(architecture->arch, setup.big_endian,
                                                   architecture->mach, NULL);
    if (!printer->print)
        return;

    struct disassemble_info *info = &printer->info;
    printer->library.init_disassemble_info(info, NULL, append, append_styled);
    info->application_data = printer;
    info->arch = architecture->arch;
    info->mach = architecture->mach;
    info->endian = info->endian_code = setup.big_endian ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
    info->print_address_func = append_address;
    info->memory_error_func = ignore_memory_error;
    if (setup.options) {
        snprintf(printer->options, sizeof printer->options, "%s", setup.options);
        info->disassembler_options = printer->options;
    }
    printer->library.disassemble_init_for_target(info);
}

static struct error *start(struct printer *printer, const char *path)
{
    const char *architecture = setup_for(printer, 0).architecture;
    if (!architecture)
        return NULL;
    if (!load_library(&printer->library))
        return error_with_hint(error_create("%s: cannot disassemble: %s", path, dlerror()),
                               "install binutils-multiarch; the other reports do not need it");
    open_opcodes(printer, 0);
    if (printer->print)
        return NULL;
    return error_with_hint(
        error_create("%s: cannot disassemble: the libopcodes in use lacks %s", path, architecture),
        "build nios-gprof against one that has it, such as that of binutils-multiarch-dev; the "
        "other reports do not need one");
}

struct error *printer_open(struct printer **printer, const struct isa *isa,
                           const struct target *target, const char *path)
{
    *printer = NULL;
    if (!isa)
        return error_with_hint(
            error_create("%s: cannot disassemble: machine %u is not a known instruction set", path,
                         target->machine),
            "if it is one of --list-isas, name it with --isa");
    struct printer *created = NEW_ZEROED(struct printer, 1);
    created->isa = isa;
    created->target = target;
    struct error *error = start(created, path);
    if (error)
        free(created);
    else
        *printer = created;
    return error;
}

struct printer *printer_create(const struct isa *isa, const struct target *target)
{
    struct printer *printer;
    error_destroy(printer_open(&printer, isa, target, ""));
    return printer;
}

void printer_destroy(struct printer *printer)
{
    if (printer)
        close_opcodes(printer);
    free(printer);
}

static size_t print_with_opcodes(struct printer *printer, const struct code_span *span,
                                 size_t offset, struct instruction_text *text)
{
    /* It takes the bytes as writable, but only reads them. */
    struct disassemble_info *info = &printer->info;
    info->buffer = (bfd_byte *)span->bytes;
    info->buffer_vma = span->address;
    info->buffer_length = span->size;
    info->stream = text;
    int size = printer->print(span->address + offset, info);
    return size > 0 ? (size_t)size : 0;
}

size_t printer_print(struct printer *printer, const struct code_span *span, size_t offset,
                     struct instruction_text *text)
{
    if (span->mode != printer->mode) {
        close_opcodes(printer);
        open_opcodes(printer, span->mode);
    }
    size_t left = span->size - offset, size = 0;
    *text = (struct instruction_text){0};
    if (printer->print)
        size = print_with_opcodes(printer, span, offset, text);
    else if (printer->isa->print)
        size = printer->isa->print(printer->target, span, offset, text);
    if (size > 0 && size <= left && text->text[0])
        return size;

    *text = (struct instruction_text){0};
    instruction_append(text, ".byte\t0x%02x", span->bytes[offset]);
    return 1;
}
