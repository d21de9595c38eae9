/* Each kernel's way to its running task's name, with the members at offsets of no real build. The
   tests hide all variables but one kernel's. */
struct tskTaskControlBlock {
    int before[7];
    char pcTaskName[12];
    char after[4];
} freertos_task = {.pcTaskName = "twelve chars", .after = "XXX"};
struct tskTaskControlBlock *volatile pxCurrentTCB = &freertos_task;
struct tskTaskControlBlock *volatile pxCurrentTCBs[2] = {&freertos_task};

struct k_thread {
    int before[21];
    char name[32];
} zephyr_thread = {.name = "sysworkq"};
typedef struct _cpu {
    int nested;
    char *irq_stack;
    struct k_thread *current;
} _cpu_t;
struct z_kernel {
    int before;
    _cpu_t cpus[1];
} _kernel = {.cpus = {{.current = &zephyr_thread}}};

struct TX_THREAD_STRUCT {
    int before[9];
    const char *tx_thread_name;
} threadx_thread = {.tx_thread_name = "thread \033[1m0"}, *_tx_thread_current_ptr = &threadx_thread;

unsigned char ucos_name[] = "a name in RAM that is long enough to need two reads";
struct os_tcb {
    int before[5];
    unsigned char *OSTCBTaskName;
} ucos_task = {.OSTCBTaskName = ucos_name}, *OSTCBCur = &ucos_task;

struct tcb_s {
    int before[30];
    char name[32];
} nuttx_task = {.name = "nsh_main"};
struct dq_queue_s {
    struct dq_entry_s *head, *tail;
} g_readytorun = {(struct dq_entry_s *)&nuttx_task};
