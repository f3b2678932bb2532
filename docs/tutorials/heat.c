// The tutorials' serial solver. It finds the steady temperature of a square plate with one hot
// edge, by successive over-relaxation on a grid of N x N points: heat N
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double omega = 1.9;
static const double tolerance = 1e-6;

int main(int argc, char** argv) {
    const int n = argc == 2 ? atoi(argv[1]) : 0;
    double(*plate)[n > 2 ? n : 1] = n > 2 ? calloc(n, sizeof *plate) : NULL;
    if (!plate) {
        fprintf(stderr, "usage: heat N, where N is at least 3 and the grid fits in memory\n");
        return 2;
    }
    for (int x = 0; x < n; ++x) plate[0][x] = 1;

    int iterations = 0;
    double residual = 0;
    do {
        residual = 0;
        for (int y = 1; y < n - 1; ++y) {
            for (int x = 1; x < n - 1; ++x) {
                const double around =
                    plate[y - 1][x] + plate[y + 1][x] + plate[y][x - 1] + plate[y][x + 1];
                const double error = around / 4 - plate[y][x];
                plate[y][x] += omega * error;
                if (fabs(error) > residual) residual = fabs(error);
            }
        }
        ++iterations;
    } while (residual > tolerance);

    printf("iterations: %d\nresidual: %g\n", iterations, residual);
    free(plate);
    return 0;
}
