#include <stdio.h>

struct series {
    int readings[6];
    int count;
};

static int average(const struct series *series) {
    int sum = 0;
    for (int i = 0; i <= series->count; i++) {
        sum += series->readings[i];
    }
    return sum / series->count;
}

int main(void) {
    struct series week = {{10, 20, 30, 40, 50, 999}, 5};
    printf("%d\n", average(&week));
    return 0;
}
