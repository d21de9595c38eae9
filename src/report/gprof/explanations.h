/* The paragraphs that -b leaves out. */
#ifndef NIOS_GPROF_EXPLANATIONS_H
#define NIOS_GPROF_EXPLANATIONS_H

extern const char flat_explanation[], graph_explanation[];
/* What follows that of the graph: one of the first two, and then the third. */
extern const char estimate_explanation[], measured_explanation[], pseudo_functions_explanation[];

#endif
