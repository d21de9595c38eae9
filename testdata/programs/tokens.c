/* The calculator's input. */
void start(const char *text);
int peek(void), take(void), number(void);
static const char *next;

static int check(int character)
{
    return character >= '0' && character <= '9';
}

void start(const char *text)
{
    next = text;
}

int peek(void)
{
    return *next;
}

int take(void)
{
    return peek() ? *next++ : 0;
}

int number(void)
{
    int value = 0;
    while (check(peek()))
        value = 10 * value + take() - '0';
    return value;
}
