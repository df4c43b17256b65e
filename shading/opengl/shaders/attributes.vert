// Passes the vertex attributes to the next stage. Requires ATTRIBUTES(X), and INTERPOLATION as a qualifier.
#define DECLARE(n, type, name) layout(location = n) in type tk_in_##name; INTERPOLATION out type tk_varying_##name;
ATTRIBUTES(DECLARE)

void tk_pass_attributes() {
#define PASS(slot, type, name) tk_varying_##name = tk_in_##name;
  ATTRIBUTES(PASS)
}
