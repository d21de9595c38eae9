#include "src/source/swo/itm.h"

#include "nios-gprof/base/bytes.h"

enum header {
    HEADER_SYNC = 0x00,
    HEADER_SYNC_END = 0x80,
    HEADER_OVERFLOW = 0x70,
    HEADER_COUNTER_WRAP = 0x05,
    HEADER_EXCEPTION = 0x0e,
    HEADER_ASLEEP = 0x15,
    HEADER_SAMPLE = 0x17,
    HEADER_PERFORMANCE_COUNTER = 0x1d,
    HEADER_GLOBAL_TIME_LOW = 0x94,
    HEADER_GLOBAL_TIME_HIGH = 0xb4,
};

enum { SIZE_BITS = 0x03, HARDWARE_BIT = 0x04, EXTENSION_BIT = 0x08, CONTINUES_BIT = 0x80 };
enum { SAMPLE_BYTES = 5, LONGEST_PACKET = 7, FIRST_DATA_SOURCE = 8, LAST_DATA_SOURCE = 23 };

static inline bool is_in_code(struct itm_decoder *decoder, uint32_t pc)
{
    const struct read_options *options = decoder->options;
    uint32_t *known = &decoder->in_code[pc / 2 % COUNT_OF(decoder->in_code)];
    if (*known == (pc | 1))
        return true;
    if (image_function_at(options->image, (uint32_t)(pc - options->load_offset)) ==
        options->image->unknown)
        return false;
    *known = pc | 1;
    return true;
}

static inline bool is_sample_in_code(struct itm_decoder *decoder, const uint8_t *packet)
{
    return packet[0] == HEADER_SAMPLE && packet[1] % 2 == 0 &&
           is_in_code(decoder, load_uint(packet + 1, 4, false));
}

/* A run of like samples reads as a run of other packets from a wrong byte on, and would for ever.
   Returns where within the packet two samples begin, or 0. */
static size_t hidden_samples(struct itm_decoder *decoder, const uint8_t *packet, size_t size,
                             size_t left)
{
    for (size_t i = 1; i < size && i + (size_t)2 * SAMPLE_BYTES <= left; i++)
        if (is_sample_in_code(decoder, packet + i) &&
            is_sample_in_code(decoder, packet + i + SAMPLE_BYTES))
            return i;
    return 0;
}

/* 0 if no packet has this header; more than `left` if it is not whole. */
static size_t packet_size(const uint8_t *packet, size_t left)
{
    uint8_t header = packet[0];
    if (header & SIZE_BITS) {
        unsigned source = header >> 3;
        bool is_known = !(header & HARDWARE_BIT) || header == HEADER_COUNTER_WRAP ||
                        header == HEADER_EXCEPTION || header == HEADER_ASLEEP ||
                        header == HEADER_SAMPLE || header == HEADER_PERFORMANCE_COUNTER ||
                        (source >= FIRST_DATA_SOURCE && source <= LAST_DATA_SOURCE);
        return is_known ? 1 + (1U << (header & SIZE_BITS)) / 2 : 0;
    }
    bool is_local_time = header % 16 == 0 && (header <= HEADER_SYNC_END || header >= 0xc0);
    if (!is_local_time && !(header & EXTENSION_BIT) && header != HEADER_GLOBAL_TIME_LOW &&
        header != HEADER_GLOBAL_TIME_HIGH)
        return 0;
    size_t size = 1, longest = header == HEADER_GLOBAL_TIME_HIGH ? LONGEST_PACKET : SAMPLE_BYTES;
    while (header != HEADER_SYNC_END && size < longest && size <= left &&
           packet[size - 1] & CONTINUES_BIT)
        size++;
    return size;
}

static inline void emit(struct itm_decoder *decoder, enum itm_kind kind, uint32_t value)
{
    *ARRAY_PUSH(&decoder->events) = (struct itm_event){value, kind};
}

/* False if its payload cannot be. */
static bool decode_packet(struct itm_decoder *decoder, const uint8_t *packet)
{
    struct itm_tally *tally = &decoder->tally;
    if (packet[0] == HEADER_SAMPLE) {
        if (packet[1] % 2 != 0)
            return false;
        tally->samples++;
        emit(decoder, ITM_SAMPLE, load_uint(packet + 1, 4, false));
    } else if (packet[0] == HEADER_ASLEEP) {
        if (packet[1] != 0)
            return false;
        tally->asleep++;
        emit(decoder, ITM_ASLEEP, 0);
    } else if (packet[0] == HEADER_EXCEPTION) {
        unsigned action = packet[2] >> 4 & 3;
        if (action == 0 || packet[2] & 0x8e)
            return false;
        tally->exceptions++;
        emit(decoder, ITM_ENTER + action - 1, (packet[2] & 1) << 8 | packet[1]);
    } else if (packet[0] == HEADER_OVERFLOW) {
        tally->overflows++;
        emit(decoder, ITM_LOSS, 0);
    }
    return true;
}

size_t itm_decode(struct itm_decoder *decoder, const uint8_t *bytes, size_t size)
{
    size_t taken = 0;
    while (taken < size) {
        const uint8_t *packet = bytes + taken;
        size_t left = size - taken;
        if (left >= SAMPLE_BYTES && is_sample_in_code(decoder, packet)) {
            decoder->tally.in_code++;
            decoder->tally.samples++;
            emit(decoder, ITM_SAMPLE, load_uint(packet + 1, 4, false));
            taken += SAMPLE_BYTES;
            continue;
        }
        size_t length = packet_size(packet, left);
        if (length > left)
            break;
        size_t damaged = length == 0 ? 1 : hidden_samples(decoder, packet, length, left);
        if (damaged == 0 && !decode_packet(decoder, packet))
            damaged = 1;
        if (damaged > 0)
            emit(decoder, ITM_LOSS, 0);
        decoder->tally.damaged += damaged;
        taken += damaged > 0 ? damaged : length;
    }
    return taken;
}
