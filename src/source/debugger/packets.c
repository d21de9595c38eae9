#include "src/source/debugger/packets.h"

#include "src/source/console/lines.h"

#include <string.h>

enum parser_state { BETWEEN, IN_BODY, AFTER_ESCAPE, AFTER_REPEAT, FIRST_DIGIT, SECOND_DIGIT };

enum { ESCAPE_FLIP = 0x20, REPEAT_BIAS = 29 };

static void append(struct packet_parser *parser, char byte, size_t count)
{
    parser->is_damaged |= parser->body.count + count > MOST_PACKET_BYTES;
    while (!parser->is_damaged && count-- > 0)
        *ARRAY_PUSH(&parser->body) = byte;
}

static enum packet_event parse_between(struct packet_parser *parser, uint8_t byte)
{
    if (byte != '$' && byte != '%')
        return byte == '+' ? PACKET_ACCEPTED : byte == '-' ? PACKET_REFUSED : PACKET_NOISE;
    *parser = (struct packet_parser){parser->body, IN_BODY, .is_notification = byte == '%'};
    parser->body.count = 0;
    return PACKET_UNFINISHED;
}

static void parse_body(struct packet_parser *parser, uint8_t byte)
{
    enum parser_state state = parser->state;
    parser->state = IN_BODY;
    parser->sum += byte;
    if (state == AFTER_ESCAPE)
        append(parser, (char)(byte ^ ESCAPE_FLIP), 1);
    else if (state == AFTER_REPEAT && parser->body.count > 0 && byte >= REPEAT_BIAS)
        append(parser, parser->body.items[parser->body.count - 1], byte - REPEAT_BIAS);
    else if (state == AFTER_REPEAT)
        parser->is_damaged = true;
    else if (byte == '}' || byte == '*')
        parser->state = byte == '}' ? AFTER_ESCAPE : AFTER_REPEAT;
    else
        append(parser, (char)byte, 1);
}

enum packet_event packet_parse(struct packet_parser *parser, uint8_t byte)
{
    if (parser->state == BETWEEN || (parser->state == IN_BODY && byte == '$'))
        return parse_between(parser, byte);
    if (parser->state < FIRST_DIGIT && byte == '#') {
        parser->is_damaged |= parser->state != IN_BODY;
        parser->state = FIRST_DIGIT;
        return PACKET_UNFINISHED;
    }
    if (parser->state < FIRST_DIGIT) {
        parse_body(parser, byte);
        return PACKET_UNFINISHED;
    }
    parser->is_damaged |= hex_digit((char)byte) < 0;
    parser->stated_sum = (uint8_t)(parser->stated_sum * 16 + hex_digit((char)byte));
    if (parser->state++ == FIRST_DIGIT)
        return PACKET_UNFINISHED;

    parser->state = BETWEEN;
    ARRAY_RESERVE(&parser->body, parser->body.count + 1);
    parser->body.items[parser->body.count] = '\0';
    if (parser->is_damaged || parser->stated_sum != parser->sum)
        return PACKET_DAMAGED;
    return parser->is_notification ? PACKET_NOTIFICATION : PACKET_WHOLE;
}

size_t hex_decode(const char *text, uint8_t *bytes, size_t room)
{
    size_t count = 0;
    for (; count < room && hex_digit(text[0]) >= 0 && hex_digit(text[1]) >= 0; text += 2)
        bytes[count++] = (uint8_t)hex_pair(text);
    return count;
}

void hex_encode(const void *bytes, size_t size, char *text)
{
    for (const uint8_t *byte = bytes; size-- > 0; byte++) {
        *text++ = "0123456789abcdef"[*byte >> 4];
        *text++ = "0123456789abcdef"[*byte & 0xf];
    }
    *text = '\0';
}

struct stop_reply stop_reply_parse(const char *body)
{
    struct stop_reply stop = {STOP_NONE};
    if (!body[0] || !strchr("STWX", body[0]) || hex_decode(body + 1, &stop.signal, 1) == 0)
        return stop;
    stop.kind = body[0] == 'W' || body[0] == 'X'                   ? STOP_EXIT
                : strstr(body, "break:") || strstr(body, "watch:") ? STOP_BREAKPOINT
                                                                   : STOP_SIGNAL;
    return stop;
}
