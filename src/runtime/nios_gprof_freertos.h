/* SPDX-License-Identifier: MIT */
/* Tasks of FreeRTOS 10.1 or later, on one core: set `.task = nios_gprof_freertos_task`. It calls
   nothing in the kernel, so the timer may have any priority. */
#ifndef NIOS_GPROF_FREERTOS_H
#define NIOS_GPROF_FREERTOS_H

#include "FreeRTOS.h"
#include "nios_gprof_stacks.h"

#if configRECORD_STACK_HIGH_ADDRESS != 1
#error "add #define configRECORD_STACK_HIGH_ADDRESS 1 to FreeRTOSConfig.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif
extern struct tskTaskControlBlock *volatile pxCurrentTCB;
#ifdef __cplusplus
}
#endif

/* StaticTask_t is the kernel's public mirror of its private control block. */
__attribute__((no_instrument_function)) static inline const char *
nios_gprof_freertos_task(struct nios_gprof_range *stack)
{
    const StaticTask_t *task = (const StaticTask_t *)pxCurrentTCB;
    if (!task)
        return NULL;
    stack->start = task->pxDummy6;                        /* pxStack */
    stack->end = (const StackType_t *)task->pxDummy8 + 1; /* pxEndOfStack */
    return (const char *)task->ucDummy7;                  /* pcTaskName */
}

#endif
