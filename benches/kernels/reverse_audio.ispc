// 16-bit stereo played backwards as mono: a reversed run of pairs.

export void reverse_audio(uniform int count, const uniform int16 stereo[], uniform int16 mono[]) {
    foreach (i = 0 ... count) {
        int frame = count - 1 - i;
        int left = stereo[2 * frame], right = stereo[2 * frame + 1];
        mono[i] = (left + right) >> 1;
    }
}
