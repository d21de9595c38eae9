// The second virtual function of either class may be called, and the first of neither.
#define USES(bytes) { volatile char frame[bytes]; frame[0] = 0; }

struct Sensor {
    virtual void calibrate() USES(2000)
    virtual void read() USES(100)
};
struct Camera : Sensor {
    void read() override USES(500)
};

Sensor sensor;
Camera camera;
Sensor *volatile chosen[] = {&sensor, &camera};

#ifdef OPERATIONS // which a call of the same shape could reach
void other() USES(3000)
void (*volatile pointer)() = other;
#endif

__attribute__((noinline)) void poll(Sensor *device) { device->read(); }
extern "C" void start() { poll(chosen[1]); }
