// Predicts and corrects many tracks of constant velocity in the plane. Some have no new measurement.
struct Track { float state[4]; float covariance[4][4]; };
struct Sighting { float position[2]; int is_seen; };

export void kalman(uniform int count, uniform float step, uniform float drift, uniform float noise,
                   const uniform Sighting sightings[], const uniform Track before[], uniform Track after[]) {
    foreach (i = 0 ... count) {
        Track t = before[i];
        for (uniform int r = 0; r < 2; r++) {
            t.state[r] += step * t.state[r + 2];
            for (uniform int c = 0; c < 4; c++) t.covariance[r][c] += step * t.covariance[r + 2][c];
        }
        for (uniform int r = 0; r < 4; r++) {
            for (uniform int c = 0; c < 2; c++) t.covariance[r][c] += step * t.covariance[r][c + 2];
            t.covariance[r][r] += drift;
        }
        if (sightings[i].is_seen) {
            for (uniform int axis = 0; axis < 2; axis++) {
                float surprise = sightings[i].position[axis] - t.state[axis], row[4], gain[4];
                for (uniform int r = 0; r < 4; r++) {
                    row[r] = t.covariance[axis][r];
                    gain[r] = t.covariance[r][axis] / (t.covariance[axis][axis] + noise);
                }
                for (uniform int r = 0; r < 4; r++) {
                    t.state[r] += gain[r] * surprise;
                    for (uniform int c = 0; c < 4; c++) t.covariance[r][c] -= gain[r] * row[c];
                }
            }
        }
        after[i] = t;
    }
}
