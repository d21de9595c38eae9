/* The adapter for libbfd: sections of any format, and the symbols and lines that only it reads. */
#include "src/program/object_file.h"

#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/libiberty.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <bfd.h>
#include <elf.h>
#include <sys/stat.h>

struct object_file {
    bfd *handle;
    bfd *native;       /* NULL until needed */
    asymbol **symbols; /* NULL until needed */
    size_t symbol_count;
};

static void *open_bytes(bfd *handle, void *input)
{
    (void)handle;
    return input;
}

static file_ptr read_bytes(bfd *handle, void *stream, void *buffer, file_ptr size, file_ptr offset)
{
    const struct input *input = stream;
    (void)handle;
    if (offset < 0 || size < 0 || (uint64_t)offset >= input->size)
        return 0;
    size_t available = MIN((uint64_t)size, input->size - offset);
    memcpy(buffer, input->bytes + offset, available);
    return (file_ptr)available;
}

static int measure_bytes(bfd *handle, void *stream, struct stat *status)
{
    (void)handle;
    *status = (struct stat){.st_size = (off_t)((const struct input *)stream)->size};
    return 0;
}

/* libbfd would print its own remarks on stderr; a failure reaches us as a result anyway. */
static void ignore_remark(const char *format, va_list arguments)
{
    (void)format;
    (void)arguments;
}

/* ELF goes through the generic back end, so that the answers do not depend on which others this
   libbfd has, and none of them is probed. */
static const char *back_end_for(const struct target *target)
{
    if (target->format != OBJECT_ELF)
        return NULL;
    if (target->pointer_bytes == 8)
        return target->big_endian ? "elf64-big" : "elf64-little";
    return target->big_endian ? "elf32-big" : "elf32-little";
}

/* Leaves in `*candidate` a back end to try if several would do. */
static bfd *try_back_end(const struct image *image, const char *back_end, const char **candidate)
{
    bfd *handle = bfd_openr_iovec(image->path, back_end, open_bytes, &image->state->file,
                                  read_bytes, NULL, measure_bytes);
    if (!handle)
        return NULL;
    handle->flags |= BFD_DECOMPRESS;
    char **matches = NULL;
    if (bfd_check_format_matches(handle, bfd_object, &matches))
        return handle;
    if (matches) {
        *candidate = matches[0];
        free(matches);
    }
    bfd_close(handle);
    return NULL;
}

/* Without `back_end`, through any that recognises the file. */
static bfd *open_as(const struct image *image, const char *back_end)
{
    const char *candidate = NULL;
    bfd *handle = try_back_end(image, back_end, &candidate);
    return !handle && candidate ? try_back_end(image, candidate, &candidate) : handle;
}

static void describe_other_target(struct image *image, bfd *handle)
{
    struct target *target = &image->target;
    bool is_pe = text_starts_with(bfd_get_target(handle), "pe");
    target->format = is_pe ? OBJECT_PE : OBJECT_OTHER;
    target->pointer_bytes = bfd_arch_bits_per_address(handle) > 32 ? 8 : 4;
    target->big_endian = bfd_big_endian(handle);
    if (bfd_get_arch(handle) == bfd_arch_i386)
        target->machine = target->pointer_bytes == 8 ? EM_X86_64 : EM_386;
    else if (bfd_get_arch(handle) == bfd_arch_alpha)
        target->machine = EM_ALPHA;
    else if (bfd_get_arch(handle) == bfd_arch_aarch64)
        target->machine = EM_AARCH64;
    image->position_independent = is_pe;
}

/* These are writable only so that the dynamic linker can fill them. */
static bool is_filled_at_load(const char *name)
{
    static const char *const prefixes[] = {".got", ".plt", ".iplt", ".igot", ".data.rel.ro"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

static bool is_zeroed_per_thread(const asection *section)
{
    return (section->flags & (SEC_THREAD_LOCAL | SEC_LOAD)) == SEC_THREAD_LOCAL;
}

static bool occupies_memory(const asection *section)
{
    return (section->flags & SEC_ALLOC) && !is_zeroed_per_thread(section) &&
           bfd_section_size(section) > 0 &&
           bfd_section_size(section) <= UINT64_MAX - bfd_section_vma(section);
}

static void read_sections(struct image *image, bfd *handle)
{
    const struct input *file = &image->state->file;
    image->sections = NEW_ARRAY(struct section, bfd_count_sections(handle));
    for (const asection *section = handle->sections; section; section = section->next) {
        if (!occupies_memory(section))
            continue;
        uint64_t size = bfd_section_size(section), offset = section->filepos;
        bool in_file = (section->flags & SEC_HAS_CONTENTS) && offset <= file->size &&
                       size <= file->size - offset;
        image->sections[image->section_count++] = (struct section){
            .name = bfd_section_name(section),
            .address = bfd_section_vma(section),
            .size = size,
            .bytes = in_file ? file->bytes + offset : NULL,
            .alignment = UINT64_C(1) << MIN(bfd_section_alignment(section), 63),
            .executable = section->flags & SEC_CODE,
            .writable = !(section->flags & SEC_READONLY),
            .is_copied = bfd_section_lma(section) != bfd_section_vma(section),
            .constant =
                (section->flags & SEC_READONLY) || is_filled_at_load(bfd_section_name(section)),
        };
    }
    SORT_BY(image->sections, image->section_count, address);
}

struct section object_file_zeroed_per_thread(const struct image *image)
{
    struct section all = {.writable = true};
    for (const asection *at = image->state->object->handle->sections; at; at = at->next)
        if (is_zeroed_per_thread(at)) {
            all.name = bfd_section_name(at);
            all.size += bfd_section_size(at);
        }
    return all;
}

static struct error *not_an_image(const struct image *image)
{
    const struct input *file = &image->state->file;
    if (image->target.format == OBJECT_ELF)
        return error_create("%s: the ELF headers are damaged, or the file is cut short",
                            image->path);
    struct error *error =
        error_create("%s: %s", image->path,
                     file->size == 0 ? "the file is empty" : "not an executable with symbols");
    return error_with_hint(error, "name the linker's output first and the profile second, as in "
                                  "nios-gprof firmware.elf gmon.out");
}

struct error *object_file_open(struct image *image)
{
    if (bfd_init() != BFD_INIT_MAGIC)
        return error_create("the libbfd in use is not the one that this program was built with");
    bfd_set_error_handler(ignore_remark);

    bfd *handle = open_as(image, back_end_for(&image->target));
    if (!handle)
        return not_an_image(image);
    image->state->object = NEW_ZEROED(struct object_file, 1);
    image->state->object->handle = handle;

    /* S-records and the like are memory contents, which say nothing of the machine. */
    if (image->target.format != OBJECT_ELF && bfd_get_arch(handle) == bfd_arch_unknown)
        return not_an_image(image);
    if (image->target.format != OBJECT_ELF)
        describe_other_target(image, handle);
    read_sections(image, handle);
    image->entry = bfd_get_start_address(handle);
    return NULL;
}

bfd *object_file_native(const struct image *image)
{
    struct object_file *object = image->state->object;
    if (!object->native)
        object->native = open_as(image, NULL);
    return object->native && bfd_get_arch(object->native) != bfd_arch_unknown ? object->native
                                                                              : NULL;
}

void object_file_close(struct object_file *object)
{
    if (!object)
        return;
    bfd_close(object->handle);
    if (object->native)
        bfd_close(object->native);
    free(object->symbols);
    free(object);
}

static void load_symbols(struct object_file *object)
{
    if (object->symbols)
        return;
    long bytes = bfd_get_symtab_upper_bound(object->handle);
    object->symbols = memory_allocate_zeroed(MAX(bytes, 0) + sizeof(asymbol *), 1);
    long count = bytes > 0 ? bfd_canonicalize_symtab(object->handle, object->symbols) : 0;
    object->symbol_count = MAX(count, 0);
}

static enum symbol_kind kind_of(const asymbol *symbol)
{
    const asection *section = symbol->section;
    if (!occupies_memory(section) || symbol->value >= bfd_section_size(section))
        return SYMBOL_OTHER;
    if (symbol->flags & BSF_FUNCTION)
        return SYMBOL_FUNCTION;
    /* libbfd does not mark COFF's static functions, and COFF names each input section with a symbol
       that starts with a dot. */
    bool names_code = (section->flags & SEC_CODE) && symbol->name[0] != '.';
    return names_code && !symbol_is_marker(symbol->name) ? SYMBOL_FUNCTION : SYMBOL_OTHER;
}

void object_file_read_symbols(struct image *image)
{
    struct object_file *object = image->state->object;
    load_symbols(object);
    image->stripped = object->symbol_count == 0;
    for (size_t i = 0; i < object->symbol_count; i++) {
        const asymbol *symbol = object->symbols[i];
        if (!symbol->name || bfd_is_und_section(symbol->section) ||
            (symbol->flags & (BSF_DEBUGGING | BSF_SECTION_SYM | BSF_FILE)))
            continue;
        symbols_add(image, (struct symbol){
                               .address = bfd_asymbol_value(symbol),
                               .name = symbol->name,
                               .file = NO_INDEX,
                               .kind = kind_of(symbol),
                               .looks_like_code = (symbol->flags & BSF_GLOBAL) &&
                                                  (symbol->section->flags & SEC_CODE),
                               .binding = symbol->flags & BSF_GLOBAL ? BINDING_GLOBAL
                                          : symbol->flags & BSF_WEAK ? BINDING_WEAK
                                                                     : BINDING_LOCAL,
                           });
    }
}

char *object_file_debug_path(const struct image *image)
{
    static const char directory[] = "/usr/lib/debug";
    bfd *handle = image->state->object->handle;
    char *path = bfd_follow_build_id_debuglink(handle, directory);
    return path ? path : bfd_follow_gnu_debuglink(handle, directory);
}

bool object_file_has_lines(const struct image *image)
{
    return image->target.format != OBJECT_ELF ||
           bfd_get_section_by_name(image->state->object->handle, ".stab");
}

bool object_file_line_at(const struct image *image, uint64_t address, const char **path,
                         uint32_t *line)
{
    struct object_file *object = image->state->object;
    load_symbols(object);
    for (asection *section = object->handle->sections; section; section = section->next) {
        uint64_t offset = address - bfd_section_vma(section);
        if (!occupies_memory(section) || offset >= bfd_section_size(section))
            continue;
        const char *function;
        unsigned number = 0;
        *path = NULL;
        bool found = bfd_find_nearest_line(object->handle, section, object->symbols, offset, path,
                                           &function, &number);
        *line = number;
        return found && *path && number > 0;
    }
    return false;
}

char *object_file_demangle(const struct image *image, const char *symbol)
{
    return bfd_demangle(image->state->object->handle, symbol,
                        DMGL_ANSI | DMGL_PARAMS | image->state->demangle_style);
}
