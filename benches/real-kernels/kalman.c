#include "harness.h"

typedef struct { float state[4], covariance[4][4]; } Track;
typedef struct { float position[2]; int is_seen; } Sighting;
void kalman(int count, float step, float drift, float noise, const Sighting *sightings, const Track *before, Track *after);

int main(void) {
    enum { COUNT = 301 };
    const float step = 0.1f, drift = 0.02f, noise = 0.5f;
    Track *before = (Track *)random_floats(20 * COUNT, 0.1f, 1), *after = NEW(Track, COUNT);
    Sighting *sightings = (Sighting *)random_floats(3 * COUNT, 0, 1);
    for (int i = 0; i < COUNT; i++) sightings[i].is_seen = random_u32() % 5 > 0;
    double ns = MEASURE(kalman(COUNT, step, drift, noise, sightings, before, after));
    for (int i = 0; i < COUNT; i++) {
        Track t = before[i];
        for (int r = 0; r < 2; r++) t.state[r] += step * t.state[r + 2];
        for (int k = 0; k < 8; k++) t.covariance[k / 4][k % 4] += step * t.covariance[k / 4 + 2][k % 4];
        for (int k = 0; k < 8; k++) t.covariance[k % 4][k / 4] += step * t.covariance[k % 4][k / 4 + 2];
        for (int r = 0; r < 4; r++) t.covariance[r][r] += drift;
        for (int axis = 0; axis < 2 && sightings[i].is_seen; axis++) {
            const Track old = t;
            for (int r = 0; r < 4; r++) {
                float gain = old.covariance[r][axis] / (old.covariance[axis][axis] + noise);
                t.state[r] += gain * (sightings[i].position[axis] - old.state[axis]);
                for (int c = 0; c < 4; c++) t.covariance[r][c] -= gain * old.covariance[axis][c];
            }
        }
        for (int r = 0; r < 4; r++) {
            expect_near("state", i, after[i].state[r], t.state[r], 1e-3);
            for (int c = 0; c < 4; c++) expect_near("covariance", i, after[i].covariance[r][c], t.covariance[r][c], 1e-3);
        }
    }
    return finish(ns);
}
