/* The paragraphs that -b leaves out. */
#ifndef NIOS_GPROF_EXPLANATIONS_H
#define NIOS_GPROF_EXPLANATIONS_H

extern const char flat_explanation[], graph_explanation[];

#endif
