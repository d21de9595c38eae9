/* Whatever a server packs, the parser gives back; and it sees any one byte that changed. */
#include "src/source/debugger/packets.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <string.h>

enum { ROUNDS = 2000, MOST_BYTES = 200, LEAST_REPEATS = 8, MOST_REPEATS = 97 };

/* As the protocol's manual has it. Returns the size. */
static size_t pack(const char *body, size_t size, char *packet)
{
    char *at = packet;
    *at++ = '$';
    for (size_t i = 0; i < size; i++) {
        size_t repeats = 0;
        bool is_special = body[i] && strchr("$#}*", body[i]);
        while (i + repeats + 1 < size && body[i + repeats + 1] == body[i] && repeats < MOST_REPEATS)
            repeats++;
        if (is_special)
            *at++ = '}';
        *at++ = (char)(is_special ? body[i] ^ 0x20 : body[i]);
        if (repeats >= LEAST_REPEATS && !is_special) {
            *at++ = '*';
            *at++ = (char)(repeats + 29);
            i += repeats;
        }
    }
    uint8_t sum = 0;
    for (const char *byte = packet + 1; byte < at; byte++)
        sum += *byte;
    return at - packet + sprintf(at, "#%02X", sum);
}

static enum packet_event feed(struct packet_parser *parser, const char *bytes, size_t size)
{
    enum packet_event event = PACKET_UNFINISHED;
    for (size_t i = 0; i < size && event == PACKET_UNFINISHED; i++)
        event = packet_parse(parser, (uint8_t)bytes[i]);
    return event;
}

TEST(random_packets)
{
    unsigned short seed[3] = {17};
    struct packet_parser parser = {0};
    for (int round = 0; round < ROUNDS; round++) {
        char body[MOST_BYTES], packet[2 * MOST_BYTES + sizeof "$#00"];
        size_t size = 1 + nrand48(seed) % MOST_BYTES;
        for (size_t i = 0; i < size; i++)
            body[i] = (char)(i > 0 && nrand48(seed) % 8 ? body[i - 1] : nrand48(seed));
        size_t length = pack(body, size, packet);
        assert_int_equal(feed(&parser, packet, length), PACKET_WHOLE);
        assert_int_equal(parser.body.count, size);
        assert_memory_equal(parser.body.items, body, size);

        char *changed = &packet[1 + nrand48(seed) % (length - sizeof "$#0")];
        *changed = *changed == 'a' ? 'b' : 'a';
        assert_int_equal(feed(&parser, packet, length), PACKET_DAMAGED);
    }
    free(parser.body.items);
}

TEST(an_endless_packet_takes_bounded_memory)
{
    struct packet_parser parser = {0};
    feed(&parser, "$0", 2);
    for (int i = 0; i < MOST_PACKET_BYTES; i++)
        assert_int_equal(feed(&parser, "*~", 2), PACKET_UNFINISHED);
    assert_int_equal(feed(&parser, "#30", 3), PACKET_DAMAGED);
    assert_in_range(parser.body.count, 0, MOST_PACKET_BYTES);
    free(parser.body.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_packets),
        cmocka_unit_test(an_endless_packet_takes_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
