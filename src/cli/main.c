#include "cli.h"

#include <malloc.h>

int main(int argc, char **argv)
{
#ifdef M_TRIM_THRESHOLD
    /* Each stage frees what the next allocates. Memory that went back to the system in between
       would be faulted in again, which costs more than the work done in it. */
    enum { MEBIBYTE = 1 << 20 };
    mallopt(M_MMAP_THRESHOLD, 32 * MEBIBYTE);
    mallopt(M_TRIM_THRESHOLD, 64 * MEBIBYTE);
    mallopt(M_TOP_PAD, MEBIBYTE);
#endif
    return cli_main(argc, argv);
}
