#include "src/source/runtime/marked_words.h"

enum { MOST_JOINS = 64 };

#define DIGIT(character, value) [character] = (value) + 1
#define TWO(first, value) DIGIT(first, value), DIGIT((first) + 1, (value) + 1)
#define EIGHT(first, value) \
    TWO(first, value), TWO((first) + 2, (value) + 2), TWO((first) + 4, (value) + 4), \
        TWO((first) + 6, (value) + 6)
#define LETTERS(a, value) \
    EIGHT(a, value), EIGHT((a) + 8, (value) + 8), EIGHT((a) + 16, (value) + 16), \
        TWO((a) + 24, (value) + 24)

const uint8_t word_digits[256] = {EIGHT('0', 0),    TWO('8', 8),    LETTERS('a', 10),
                                  LETTERS('A', 36), DIGIT('-', 62), DIGIT('_', 63)};

static struct line take_word(struct line *rest)
{
    const char *start = rest->start, *at = start;
    while (at < rest->end && word_digits[(uint8_t)*at])
        at++;
    rest->start = at;
    return (struct line){start, at};
}

bool line_take_marked_word(struct line *rest, const char *marker, struct line *word)
{
    size_t size = strlen(marker);
    for (const char *at = rest->start; at != rest->end && (at = memchr(at, '@', rest->end - at));
         at++) {
        size_t left = rest->end - at;
        if (left < size || strncasecmp(at, marker, size) != 0 || (left > size && at[size] != ' '))
            continue;
        rest->start = at + MIN(size + 1, left);
        *word = take_word(rest);
        return true;
    }
    rest->start = rest->end;
    return false;
}

static bool take_line(struct marked_words *words)
{
    if (words->next_line(words->context, &words->rest))
        return true;
    words->rest = (struct line){0};
    return false;
}

bool marked_words_next(struct marked_words *words, struct line *word)
{
    words->joins = 0;
    while (!line_take_marked_word(&words->rest, words->marker, word))
        if (!take_line(words))
            return false;
    return true;
}

static struct line join(struct marked_words *words, struct line part)
{
    ARRAY_APPEND(&words->joined, part.start, (size_t)(part.end - part.start));
    return (struct line){words->joined.items, words->joined.items + words->joined.count};
}

bool marked_words_extend(struct marked_words *words, struct line *word)
{
    if (words->rest.start != words->rest.end || words->joins == MOST_JOINS)
        return false;
    if (words->joins++ == 0) {
        words->joined.count = 0;
        *word = join(words, *word);
    }
    if (!take_line(words) || !word_digits[(uint8_t)*words->rest.start])
        return false;
    *word = join(words, take_word(&words->rest));
    return true;
}

void marked_words_deinit(struct marked_words *words)
{
    free(words->joined.items);
}
