/* The least that a sampler can do with QEMU's Cortex-M: run for 100 microseconds, halt, and read
   the registers and 256 bytes of stack. usage: bare-loop PORT SECONDS */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SP_DIGITS_AT = 13 * 8 };

static void send_request(int server, const char *body)
{
    unsigned char sum = 0;
    for (const char *byte = body; *byte; byte++)
        sum += *byte;
    dprintf(server, "+$%s#%02x", body, sum);
}

static const char *receive(int server, char *text, size_t room)
{
    for (size_t size = 0; size < 3 || text[size - 3] != '#'; text[size] = '\0') {
        ssize_t count = read(server, text + size, room - size - 1);
        if (count <= 0)
            exit(EXIT_FAILURE);
        size += count;
    }
    return strchr(text, '$') + 1;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    char text[4096];
    int server = socket(AF_INET, SOCK_STREAM, 0), samples = 0;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    address.sin_port = htons(argc == 3 ? strtol(argv[1], NULL, 10) : 0);
    if (argc != 3 || connect(server, (struct sockaddr *)&address, sizeof address) != 0)
        return EXIT_FAILURE;
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    usleep(100000); /* some versions greet with a stop reply */
    recv(server, text, sizeof text, MSG_DONTWAIT);
    for (double end = now() + strtod(argv[2], NULL); now() < end; samples++) {
        send_request(server, "c");
        usleep(100);
        send(server, "\003", 1, 0);
        receive(server, text, sizeof text);
        send_request(server, "g");
        char sp[9] = "", request[32];
        memcpy(sp, receive(server, text, sizeof text) + SP_DIGITS_AT, sizeof sp - 1);
        snprintf(request, sizeof request, "m%x,100", __builtin_bswap32(strtoul(sp, NULL, 16)));
        send_request(server, request);
        receive(server, text, sizeof text);
    }
    printf("took %d samples\n", samples);
    return EXIT_SUCCESS;
}
