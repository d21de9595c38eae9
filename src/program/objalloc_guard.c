/* libbfd 2.46 frees a null arena whenever it closes a file. Its own libiberty allows that, but a
   static libbfd is often linked with an older one, which crashes. In that case alone, configure has
   the linker send those calls here. */
struct objalloc;

void checked_objalloc_free(struct objalloc *arena) __asm__("__wrap_objalloc_free");
void unchecked_objalloc_free(struct objalloc *arena) __asm__("__real_objalloc_free");

__attribute__((used)) void checked_objalloc_free(struct objalloc *arena)
{
    if (arena)
        unchecked_objalloc_free(arena);
}
