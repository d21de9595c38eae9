/* The adapter for libelf: what libbfd hides. That is the machine, the symbols' sizes and mode bits,
   and the dynamic relocations of a machine that it has no back end for. */
#include "src/program/elf_file.h"

#include "src/program/object_file.h"
#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <gelf.h>

struct elf_file {
    Elf *handle;
    struct input separate; /* of a debug file; the image's own bytes belong to its state */
};

enum section_role { ROLE_NONE, ROLE_STUBS, ROLE_DATA, ROLE_CODE, ROLE_DESCRIPTORS };

struct section_facts {
    const char *name;
    uint64_t address, size;
    enum section_role role;
};

struct symbol_table {
    Elf_Data *entries, *extended_indices, *strings;
    size_t count;
};

bool elf_file_recognises(const struct input *file)
{
    return file->size >= SELFMAG && memcmp(file->bytes, ELFMAG, SELFMAG) == 0;
}

static Elf *begin(const struct input *file)
{
    elf_version(EV_CURRENT);
    return elf_memory((char *)file->bytes, file->size);
}

static void find_attributes(Elf *elf, struct target *target)
{
    enum { ATTRIBUTES = SHT_LOPROC + 3 };
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool is_wanted = gelf_getshdr(section, &header) && header.sh_type == ATTRIBUTES;
        const Elf_Data *data = is_wanted ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf) {
            target->attributes = data->d_buf;
            target->attributes_size = data->d_size;
        }
    }
}

struct error *elf_file_open(struct image *image)
{
    struct elf_file *file = image->state->elf = NEW_ZEROED(struct elf_file, 1);
    file->handle = begin(&image->state->file);
    GElf_Ehdr header;
    if (!file->handle || !gelf_getehdr(file->handle, &header))
        return error_create("%s: the ELF header is damaged or cut short", image->path);
    if (header.e_type == ET_REL)
        return error_with_hint(
            error_create("%s: an object file has no final addresses", image->path),
            "name the linked executable");
    image->target = (struct target){
        .format = OBJECT_ELF,
        .machine = header.e_machine,
        .flags = header.e_flags,
        .os_abi = header.e_ident[EI_OSABI],
        .pointer_bytes = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
        .big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB,
    };
    find_attributes(file->handle, &image->target);
    image->position_independent = header.e_type == ET_DYN;
    return NULL;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->handle);
    input_close(&file->separate);
    free(file);
}

static Elf *debug_file(const struct image *image)
{
    struct image_state *state = image->state;
    char *path = state->debug_elf_sought ? NULL : object_file_debug_path(image);
    state->debug_elf_sought = true;
    if (path) {
        struct elf_file *file = state->debug_elf = NEW_ZEROED(struct elf_file, 1);
        struct error *error = input_open(&file->separate, path, UINT64_MAX);
        file->handle = error ? NULL : begin(&file->separate);
        error_destroy(error); /* libbfd has just read it, and the image is of use without it */
        free(path);
    }
    return state->debug_elf ? state->debug_elf->handle : NULL;
}

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

static Elf_Scn *find_debug_section(Elf *elf, const char *kind)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? section_name(elf, &header) : "";
        if ((text_starts_with(name, ".debug_") || text_starts_with(name, ".zdebug_")) &&
            strcmp(strchr(name, '_') + 1, kind) == 0)
            return section;
    }
    return NULL;
}

Elf *elf_file_handle(const struct image *image)
{
    return image->state->elf ? image->state->elf->handle : NULL;
}

Elf *elf_file_with_dwarf(const struct image *image)
{
    Elf *own = elf_file_handle(image);
    return !own || find_debug_section(own, "line") ? own : debug_file(image);
}

struct writable_bytes elf_file_debug_section(Elf *elf, const char *kind)
{
    const Elf_Data *data = elf_getdata(find_debug_section(elf, kind), NULL);
    return data && data->d_buf ? (struct writable_bytes){data->d_buf, data->d_size}
                               : (struct writable_bytes){0};
}

static enum section_role role_of(Elf *elf, const GElf_Shdr *header)
{
    const char *name = section_name(elf, header);
    bool holds_stubs =
        text_starts_with(name, ".plt") || text_starts_with(name, ".iplt") || strstr(name, ".stubs");
    if (!(header->sh_flags & SHF_ALLOC))
        return ROLE_NONE;
    if (holds_stubs)
        return ROLE_STUBS;
    if (strcmp(name, ".opd") == 0)
        return ROLE_DESCRIPTORS;
    return header->sh_flags & SHF_EXECINSTR ? ROLE_CODE : ROLE_DATA;
}

static struct section_facts *read_section_facts(Elf *elf, size_t *count)
{
    if (elf_getshdrnum(elf, count) != 0)
        *count = 0;
    struct section_facts *facts = NEW_ZEROED(struct section_facts, *count);
    GElf_Shdr header;
    for (size_t i = 0; i < *count; i++)
        facts[i] = gelf_getshdr(elf_getscn(elf, i), &header)
                       ? (struct section_facts){section_name(elf, &header), header.sh_addr,
                                                header.sh_size, role_of(elf, &header)}
                       : (struct section_facts){.name = ""};
    return facts;
}

static bool find_symbol_table(Elf *elf, uint32_t type, struct symbol_table *table)
{
    *table = (struct symbol_table){0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB_SHNDX && type == SHT_SYMTAB)
            table->extended_indices = elf_getdata(section, NULL);
        if (header.sh_type == type) {
            table->entries = elf_getdata(section, NULL);
            table->strings = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        }
    }
    /* With a final NUL, every offset inside the strings is a string. */
    const Elf_Data *strings = table->strings;
    if (!table->entries || !strings || !strings->d_buf || strings->d_size == 0 ||
        ((const char *)strings->d_buf)[strings->d_size - 1] != '\0')
        return false;
    table->count = table->entries->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
    return true;
}

static const char *symbol_name(const struct symbol_table *table, const GElf_Sym *entry)
{
    return entry->st_name < table->strings->d_size
               ? (const char *)table->strings->d_buf + entry->st_name
               : "";
}

/* Not a plain number, an offset into debug information or the end of its section. */
static bool is_in_memory(const GElf_Sym *entry, const struct section_facts *section)
{
    return section && section->role != ROLE_NONE &&
           entry->st_value - section->address < section->size;
}

static enum symbol_kind kind_of(const GElf_Sym *entry, const struct section_facts *section)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    if (!is_in_memory(entry, section) || section->role == ROLE_STUBS)
        return SYMBOL_OTHER;
    /* Old toolchains give the functions of a second instruction set a type of their own. */
    if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_LOPROC)
        return SYMBOL_FUNCTION;
    if (section->role != ROLE_CODE || type == STT_TLS)
        return SYMBOL_OTHER;
    return type == STT_NOTYPE ? SYMBOL_LABEL : SYMBOL_OBJECT;
}

/* Some ABIs put a function's symbol on a descriptor, whose first word is the entry. */
static uint64_t follow_descriptor(const struct image *image, uint64_t address)
{
    uint64_t entry;
    return image_word_at(image, address, image->target.pointer_bytes, &entry) ? entry : address;
}

static void read_symbol_table(struct image *image, Elf *elf, const struct symbol_table *table)
{
    struct image_state *state = image->state;
    size_t section_count;
    struct section_facts *sections = read_section_facts(elf, &section_count);
    for (size_t i = 0; i < section_count; i++)
        state->types_labels |= text_starts_with(sections[i].name, ".TI.");
    uint32_t file = NO_INDEX;
    ARRAY_RESERVE(&state->symbols, table->count);
    for (size_t i = 1; i < table->count; i++) {
        GElf_Sym entry;
        Elf32_Word index = 0;
        if (!gelf_getsymshndx(table->entries, table->extended_indices, (int)i, &entry, &index))
            break;
        const char *name = symbol_name(table, &entry);
        unsigned type = GELF_ST_TYPE(entry.st_info), binding = GELF_ST_BIND(entry.st_info);
        if (type == STT_FILE) {
            file = *name ? state->symbol_files.count : NO_INDEX;
            *ARRAY_PUSH(&state->symbol_files) = name;
        }
        if (type == STT_FILE || type == STT_SECTION || entry.st_shndx == SHN_UNDEF)
            continue;
        if (entry.st_shndx != SHN_XINDEX)
            index = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : NO_INDEX;
        const struct section_facts *section = index < section_count ? &sections[index] : NULL;
        /* Its value would pass for an address in the code, and hide what follows as data. */
        if (symbol_is_mode_mark(name) && !is_in_memory(&entry, section))
            continue;
        struct symbol symbol = {
            .address = entry.st_value,
            .size = entry.st_size,
            .name = name,
            .file = binding == STB_LOCAL ? file : NO_INDEX,
            .kind = kind_of(&entry, section),
            .binding = binding == STB_LOCAL  ? BINDING_LOCAL
                       : binding == STB_WEAK ? BINDING_WEAK
                                             : BINDING_GLOBAL,
        };
        if (entry.st_shndx == SHN_ABS && type == STT_FUNC)
            symbol.absolute = ABSOLUTE_FUNCTION;
        else if (entry.st_shndx == SHN_ABS && type == STT_NOTYPE && binding != STB_LOCAL)
            symbol.absolute = ABSOLUTE_UNTYPED;
        symbol.is_data = is_in_memory(&entry, section) &&
                         (type == STT_OBJECT || (type == STT_NOTYPE && section->role == ROLE_DATA));
        symbol.looks_like_code = section && binding != STB_LOCAL && type == STT_NOTYPE &&
                                 (binding == STB_WEAK || section->role == ROLE_CODE);
        if (symbol.kind == SYMBOL_FUNCTION && section && section->role == ROLE_DESCRIPTORS)
            symbol.address = follow_descriptor(image, symbol.address);
        symbols_add(image, symbol);
    }
    free(sections);
}

static bool read_relocation(Elf_Data *data, bool has_addend, size_t index, GElf_Rela *entry)
{
    GElf_Rel plain;
    if (has_addend)
        return gelf_getrela(data, (int)index, entry);
    if (!gelf_getrel(data, (int)index, &plain))
        return false;
    *entry = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

static bool may_be_function(const GElf_Sym *symbol)
{
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC || GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE;
}

/* Whatever their type numbers, the relocations that fill a slot with a function's address all
   store symbol plus addend. `slots` has, per import, the address that stands for it. */
static void read_relocations(struct image *image, Elf_Data *data, bool has_addend,
                             const struct symbol_table *table, uint64_t *slots)
{
    GElf_Rela entry;
    for (size_t i = 0; data && read_relocation(data, has_addend, i, &entry); i++) {
        const struct section *section = image_section_at(image, entry.r_offset);
        size_t index = GELF_R_SYM(entry.r_info);
        GElf_Sym symbol = {0};
        if (!section || !section->constant || (index == 0 && !has_addend) ||
            (index > 0 &&
             (index >= table->count || !gelf_getsym(table->entries, (int)index, &symbol))))
            continue;
        uint64_t value = symbol.st_value + entry.r_addend;
        if (index > 0 && symbol.st_shndx == SHN_UNDEF) {
            if (!slots[index])
                slots[index] = entry.r_offset;
            value = may_be_function(&symbol) ? slots[index] : 0;
        }
        if (index > 0 && may_be_function(&symbol))
            *ARRAY_PUSH(&image->state->bound) =
                (struct bound_function){value, symbol_name(table, &symbol)};
        *ARRAY_PUSH(&image->state->relocations) = (struct relocation){entry.r_offset, value};
    }
}

static void read_imports(struct image *image, Elf *elf)
{
    struct symbol_table table;
    if (!find_symbol_table(elf, SHT_DYNSYM, &table))
        table.count = 0;
    uint64_t *slots = NEW_ZEROED(uint64_t, table.count);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
            (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
            read_relocations(image, elf_getdata(section, NULL), header.sh_type == SHT_RELA, &table,
                             slots);
    SORT_BY(image->state->relocations.items, image->state->relocations.count, address);

    GElf_Sym entry;
    for (size_t i = 1; i < table.count && gelf_getsym(table.entries, (int)i, &entry); i++) {
        /* Where no relocation names an import, its slot starts out with the symbol's value. */
        uint64_t address = slots[i] ? slots[i] : entry.st_value;
        if (entry.st_shndx == SHN_UNDEF && may_be_function(&entry) && address)
            symbols_add(image, (struct symbol){.address = address,
                                               .name = symbol_name(&table, &entry),
                                               .file = NO_INDEX,
                                               .kind = SYMBOL_IMPORT,
                                               .binding = BINDING_GLOBAL});
    }
    free(slots);
}

void elf_file_read_symbols(struct image *image)
{
    Elf *own = image->state->elf->handle;
    struct symbol_table table;
    if (find_symbol_table(own, SHT_SYMTAB, &table)) {
        read_symbol_table(image, own, &table);
    } else if (find_symbol_table(debug_file(image), SHT_SYMTAB, &table)) {
        read_symbol_table(image, debug_file(image), &table);
    } else {
        image->stripped = true;
        if (find_symbol_table(own, SHT_DYNSYM, &table))
            read_symbol_table(image, own, &table);
    }
    read_imports(image, own);
}
