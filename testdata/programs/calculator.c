/* A recursive-descent calculator: one cycle, a recursion, and a static that tokens.c also has. */
void start(const char *text);
int peek(void), take(void), number(void);
static int sum(void);

static void check(int condition)
{
    if (!condition)
        start("0");
}

static int power(int base, int exponent)
{
    return exponent > 0 ? base * power(base, exponent - 1) : 1;
}

static int factor(void)
{
    if (peek() != '(')
        return number();
    take();
    int value = sum();
    check(take() == ')');
    return value;
}

static int product(void)
{
    int value = factor();
    while (peek() == '*' || peek() == '^')
        value = take() == '*' ? value * factor() : power(value, factor());
    return value;
}

static int sum(void)
{
    int value = product();
    while (peek() == '+' && take())
        value += product();
    return value;
}

int main(void)
{
    start("2^(1+2)*3");
    int value = sum();
    check(peek() == '\0');
    return value != 24;
}
