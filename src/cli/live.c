#include "live.h"

#include "nios-gprof/base/clock.h"

#include <poll.h>
#include <unistd.h>

static const char enter_screen[] = "\033[?1049h", leave_screen[] = "\033[?1049l";

static void show(const char *text, size_t size)
{
    struct output output;
    struct error *error = output_open(&output, NULL);
    if (!error) {
        put_bytes(&output, text, size);
        error = output_close(&output);
    }
    error_destroy(error); /* the reports that follow will meet it again */
}

static void take_screen(struct live *live)
{
    progress_stop(live->progress);
    show(enter_screen, strlen(enter_screen));
    live->on_screen = true;
    live->keys_taken = live->reads_keys && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                       tcgetattr(STDIN_FILENO, &live->keyboard) == 0;
    if (live->keys_taken) {
        struct termios by_key = live->keyboard;
        by_key.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        tcsetattr(STDIN_FILENO, TCSANOW, &by_key);
    }
}

/* Overwrites line by line, which does not flicker. A terminal program at the other end of the pipe
   may have put the terminal in raw mode, hence the carriage returns. */
static void redraw(struct live *live, const struct recording *recording)
{
    const double shortest_pause = 0.25, pause_per_work = 4;
    double start = clock_seconds();
    struct output report, screen;
    output_init_memory(&report);
    output_init_memory(&screen);
    live->draw(live->context, recording, &report);
    put_string(&screen, "\033[H");
    for (size_t i = 0; i < report.used; i++) {
        if (report.buffer[i] == '\n')
            put_string(&screen, i + 1 < report.used ? "\033[K\r\n" : "");
        else
            put_char(&screen, report.buffer[i]);
    }
    put_string(&screen, "\033[J");
    if (!live->on_screen)
        take_screen(live);
    show(screen.buffer, screen.used);
    output_discard(&report);
    output_discard(&screen);
    double end = clock_seconds();
    live->next_draw = end + MAX(shortest_pause, pause_per_work * (end - start));
}

static bool has_event(int descriptor, short events)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = events}, 1, 0) > 0;
}

static bool is_told_to_stop(const struct live *live)
{
    char key = 'q';
    if (signals_arrived() || has_event(STDOUT_FILENO, 0)) /* the reader of our output has gone */
        return true;
    return live->keys_taken && has_event(STDIN_FILENO, POLLIN) &&
           (read(STDIN_FILENO, &key, 1) <= 0 || (key | ' ') == 'q');
}

static bool update(void *context, const struct recording *recording, double fraction, bool is_live)
{
    struct live *live = context;
    progress_advance(live->progress, fraction);
    if (!is_live)
        return true;
    signals_catch(&live->signals);
    if (live->draw && recording->stacks.frames.count > 0 && clock_seconds() >= live->next_draw)
        redraw(live, recording);
    return !is_told_to_stop(live);
}

struct source_observer live_observer(struct live *live)
{
    return (struct source_observer){update, live};
}

void live_end(struct live *live)
{
    if (live->keys_taken)
        tcsetattr(STDIN_FILENO, TCSANOW, &live->keyboard);
    if (live->on_screen)
        show(leave_screen, strlen(leave_screen));
    live->keys_taken = live->on_screen = false;
    signals_release(&live->signals);
}
