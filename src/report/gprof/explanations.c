/* Scripts take the first few words of each explanation for the end of its table, so those stay as
   in GNU gprof. No line here may look like a heading, a row or a rule of dashes. */
#include "src/report/gprof/explanations.h"

const char flat_explanation[] =
    "\n"
    " %         the percentage of the total that was sampled in this\n"
    "time       function's own code, and not in its callees.\n"
    "\n"
    "cumulative this row's self time plus that of every earlier row.\n"
    "\n"
    " self      the function's samples, times what one sample counts as.\n"
    "           The rows are in this order. Samples are a matter of chance:\n"
    "           expect a figure made of N of them to be off by about the\n"
    "           square root of N.\n"
    "\n"
    "calls      how often other functions called it. This is counted, not\n"
    "           sampled. A blank means that no call was recorded: it was\n"
    "           built without -pg, or entered from outside the program.\n"
    "\n"
    " self      self time divided by calls, in the unit that heads the\n"
    " per call  column.\n"
    "\n"
    " total     the same, with what its callees spent on its behalf added\n"
    " per call  in. That is an estimate, unless the profile has stacks.\n"
    "\n"
    "name       the function. <unknown> collects what lies outside every\n"
    "           function of the image. With -l, a ~ marks a line whose time\n"
    "           is in part a guess, as its bins hold other lines too. Use\n"
    "           -b to drop these notes.\n";

const char graph_explanation[] =
    "\n"
    " This table describes the call tree with one entry per function, the\n"
    " costliest first, counting what each one's callees spent for it. An entry\n"
    " is about the line that starts with a number in brackets. Its callers\n"
    " stand above that line and its callees below, the costliest nearest to it.\n"
    "\n"
    " On the function's own line:\n"
    "   index     the number by which other lines cite it. Where a filter has\n"
    "             left an entry out, its number is cited in parentheses.\n"
    "   % time    self and children together, as a share of all the time.\n"
    "   self      time sampled in its own code.\n"
    "   children  time that it inherits from its callees.\n"
    "   called    calls from other functions, and after a + those from itself.\n"
    "\n"
    " On the line of a caller or a callee:\n"
    "   self      the part of the callee's own time that these calls stand for.\n"
    "   children  the same part of the time that the callee inherits.\n"
    "   called    these calls, and after a / all those to the callee.\n"
    "\n";

const char estimate_explanation[] =
    " This profile holds no stacks, so a callee's time is divided among its\n"
    " callers as if all of its calls cost the same. That is only an estimate.\n"
    "\n"
    " Functions that reach each other in a loop of calls form a cycle, and are\n"
    " marked with its number. No time passes between them; their callers share\n"
    " the time of the whole cycle, which has an entry that lists its members.\n"
    " There, the calls after the + are those from one member to another.\n"
    "\n";

const char measured_explanation[] =
    " All times are measured: a function has that of the stacks that hold it,\n"
    " once however often it recurs there. It goes to the call that first entered\n"
    " the function, so a recursive call carries none. A call that leads back up a\n"
    " loop is cited in parentheses. <incomplete> stands for callers that could\n"
    " not be found, and <interrupt> for the processor taking an interrupt.\n"
    "\n";

const char pseudo_functions_explanation[] =
    " <spontaneous> stands for the callers when none was recorded, <unknown> for\n"
    " any address outside the image's functions, and <indirect child> for the\n"
    " targets of calls through a pointer that -c could not follow.\n";
