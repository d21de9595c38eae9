// Overloads, templates, operators, a lambda, an unnamed namespace and a cycle.
namespace geometry
{
struct Size {
    int width, height;
    Size(int side) : width(side), height(side)
    {
    }
    int area() const
    {
        return width * height;
    }
    Size operator/(int parts) const
    {
        return Size(width / parts);
    }
    bool operator<(const Size &other) const
    {
        return area() < other.area();
    }
};

template <typename T> T larger(T a, T b)
{
    return a < b ? b : a;
}

int tiles(Size size);

int tiles(int side)
{
    return side > 1 ? tiles(Size(side)) : 1;
}

int tiles(Size size)
{
    return 4 * tiles((size / 2).width);
}
} // namespace geometry

namespace
{
int steps(int count)
{
    return count > 0 ? steps(count - 1) + geometry::larger(count, 2) : 0;
}
} // namespace

int main()
{
    auto twice = [](int value) { return 2 * steps(value); };
    geometry::Size size = geometry::larger(geometry::Size(4), geometry::Size(8));
    return geometry::tiles(size) + twice(3) == size.area();
}
