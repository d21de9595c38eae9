/* The whole program, apart from main() so that fuzzers can run it. */
#ifndef NIOS_GPROF_CLI_H
#define NIOS_GPROF_CLI_H

/* Returns the exit status. */
int cli_main(int argc, char **argv);

#endif
