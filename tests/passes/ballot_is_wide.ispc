// A ballot has a bit for each lane, although lane form has one lane.
export void run() {
    uniform int turns = 0;
    for (uniform int k = 0; k < (lanemask() & 3); k++)
        turns++;
    print("%\n", turns);
}
