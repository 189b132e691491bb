// Structs that hold bools are compared wherever they lie.
// BIND slots: u32 7 1 7 0 7 5 3 1
// BIND Rest: u32 7 0 7 9 2 0 0 3 0
// EXPECT Rest: u32 7 0 7 9 2 0 0 3 4
// EXPECT found: u32 113 78 113 66
#version 460
layout(local_size_x = 4) in;
struct Slot { int key; bool used; };
struct Pair { Slot slots[2]; bvec2 flags; };
layout(binding = 0) buffer Slots { Slot slots[]; };
layout(binding = 1) buffer Rest { Pair pair; bool votes[2]; uint calls; };
layout(binding = 2) buffer Found { uint found[]; };
const Slot SEVEN = Slot(7, true);
const int BITS[SEVEN == Slot(7, true) ? 2 : 1] = int[](1, 2);
uint counted(uint i) { atomicAdd(calls, 1); return i; }
bool is_seven(uint i) { return (slots[i]) == SEVEN; }
void main() {
    uint i = gl_LocalInvocationIndex;
    Slot wanted = Slot(7, true), both[2] = Slot[2](slots[i], wanted);
    bool own[2] = votes;
    found[i] = uint(slots[counted(i)] == wanted) * BITS[0] + uint(wanted !=
        slots[uint(slots[i] != wanted) * 3]) * BITS[1]
        + uint(pair.slots == both) * 4 + uint(Pair(both, bvec2(true, false)) == pair) * 8
        + uint(slots[i] == slots[0] == true) * 16 + uint(is_seven(i)) * 32 + uint(own == votes && own[1]) * 64;
}
