/* SPDX-License-Identifier: MIT */
/* Tasks of uC/OS-II, as on the Nios II HAL: set `.task = nios_gprof_ucosii_task`. The kernel knows
   the stack only of a task that OSTaskCreateExt made. For any other, let the configuration's
   `stack` take in all the memory that stacks lie in. */
#ifndef NIOS_GPROF_UCOSII_H
#define NIOS_GPROF_UCOSII_H

#include "nios_gprof_stacks.h"
#include "ucos_ii.h"

__attribute__((no_instrument_function)) static inline const char *
nios_gprof_ucosii_task(struct nios_gprof_range *stack)
{
    const OS_TCB *task = OSTCBCur;
    if (!OSRunning || !task)
        return NULL;
#if OS_TASK_CREATE_EXT_EN > 0
    if (task->OSTCBStkBottom) {
        stack->start = task->OSTCBStkBottom;
        stack->end = task->OSTCBStkBottom + task->OSTCBStkSize;
    }
#endif
    (void)stack;
#if (defined(OS_TASK_NAME_EN) && OS_TASK_NAME_EN > 0) || \
    (defined(OS_TASK_NAME_SIZE) && OS_TASK_NAME_SIZE > 1)
    if (task->OSTCBTaskName[0] != '?') /* what the kernel calls a task without a name */
        return (const char *)task->OSTCBTaskName;
#endif
    return NULL;
}

#endif
