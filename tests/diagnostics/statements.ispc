void jumps(int x) {
    break; //~ error: must be inside a loop
    case 1:; //~ error: must be inside a `switch`
    switch (x) {
    case 1:
    case 0 + 1: //~ error: already has this case
    case x: //~ error: known at compile time
        continue; //~ error: must be inside a loop
    }
    if (x)
        goto end; //~ error: only under uniform control flow
end:
end:; //~ error: already defined
    return x; //~ error: cannot return a value
}

void nowhere() {
    goto absent; //~ error: has no label `absent`
}

int loops(uniform int n) {
    foreach (i = 0 ... n) {
        ++i; //~ error: cannot assign
        foreach (j = 0 ... n) {}
        if (i == 1)
            break; //~ error: cannot leave a `foreach` loop
    }
    foreach (i = 0 ... programIndex) {} //~ error: cannot convert
    foreach_active (lane)
        return 1; //~ error: cannot leave a `foreach_active` loop
    delete n; //~ error: needs a pointer
    return; //~ error: must return `varying int32`
}
