// Both children are loaded with the node, so the choice waits for no second gather.
// PASSES: optimise, select-elements
// CHECK-COUNT-2: = load
// CHECK: select

struct Node { int child[2]; float split; };

int descend(const uniform Node nodes[], int at, int side) { return nodes[at].child[side]; }
