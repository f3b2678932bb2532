// Solves the heat equation on a plate whose edges are held at zero, by explicit time steps:
//
//     diffusion COLUMNS ROWS STEPS
//
// Each MPI rank has a strip of rows, which its OpenMP threads share. The plate starts as a product
// of sines, which each step only multiplies by a known factor, so the result can be checked.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const double pi = 3.14159265358979323846;
static const double alpha = 0.2;  // diffusivity * time step / spacing^2; stable up to 0.25

// A rank's rows are 1 to `rows`. Rows 0 and rows + 1 hold its neighbours' rows or the plate's edge.
struct strip {
    long columns, all_rows;  // of the plate, without its edges
    long rows, rows_above;
    long width;        // of a row in memory, with the edges
    int above, below;  // the neighbours' ranks
};

// Returns 0 unless the text is a whole number from 1 to 10^8.
static long count_in(const char* text) {
    char* end;
    const long count = strtol(text, &end, 10);
    return *end == '\0' && count > 0 && count <= 100000000 ? count : 0;
}

static double initial_value(const struct strip* s, long y, long x) {
    return sin(pi * (s->rows_above + y) / (s->all_rows + 1)) * sin(pi * x / (s->columns + 1));
}

// Each thread first touches the rows that it will update, which places them in its own memory.
static double* new_grid(const struct strip* s) {
    double* grid = calloc((s->rows + 2) * s->width, sizeof *grid);
    if (!grid) {
        fprintf(stderr, "diffusion: out of memory; use a smaller plate or more nodes\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
#pragma omp parallel for schedule(static)
    for (long y = 1; y <= s->rows; ++y) {
        for (long x = 1; x <= s->columns; ++x) grid[y * s->width + x] = initial_value(s, y, x);
    }
    return grid;
}

static void step(const struct strip* s, double* restrict old, double* restrict next) {
    const long w = s->width;
    MPI_Sendrecv(old + w, w, MPI_DOUBLE, s->above, 0, old + (s->rows + 1) * w, w, MPI_DOUBLE,
                 s->below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(old + s->rows * w, w, MPI_DOUBLE, s->below, 1, old, w, MPI_DOUBLE, s->above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp parallel for schedule(static)
    for (long y = 1; y <= s->rows; ++y) {
        for (long i = y * w + 1; i < (y + 1) * w - 1; ++i) {
            const double around = old[i - w] + old[i + w] + old[i - 1] + old[i + 1];
            next[i] = old[i] + alpha * (around - 4 * old[i]);
        }
    }
}

// Returns the root mean square difference from the exact result, over all ranks.
static double error_after(const struct strip* s, const double* grid, long steps) {
    const double modes = cos(pi / (s->columns + 1)) + cos(pi / (s->all_rows + 1));
    const double decay = pow(1 + alpha * (2 * modes - 4), steps);
    double sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (long y = 1; y <= s->rows; ++y) {
        for (long x = 1; x <= s->columns; ++x)
            sum += pow(grid[y * s->width + x] - decay * initial_value(s, y, x), 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(sum / s->columns / s->all_rows);
}

int main(int argc, char** argv) {
    int threading, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 4 || !count_in(argv[1]) || count_in(argv[2]) < ranks || !count_in(argv[3])) {
        if (rank == 0)
            fprintf(stderr, "usage: diffusion COLUMNS ROWS STEPS, with a row for every rank\n");
        MPI_Finalize();
        return 2;
    }
    struct strip s = {.columns = count_in(argv[1]), .all_rows = count_in(argv[2])};
    const long steps = count_in(argv[3]);
    s.rows_above = s.all_rows * rank / ranks;
    s.rows = s.all_rows * (rank + 1) / ranks - s.rows_above;
    s.width = s.columns + 2;
    s.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    s.below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    double* grids[2] = {new_grid(&s), new_grid(&s)};

    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (long i = 0; i < steps; ++i) step(&s, grids[i % 2], grids[1 - i % 2]);
    MPI_Barrier(MPI_COMM_WORLD);
    const double seconds = MPI_Wtime() - start;

    const double error = error_after(&s, grids[steps % 2], steps);
    if (rank == 0) printf("ranks: %d\nsolve: %g s\nerror: %g\n", ranks, seconds, error);
    free(grids[0]);
    free(grids[1]);
    MPI_Finalize();
    return 0;
}
