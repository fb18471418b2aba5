// Links the core library alone.
#include <weft/weft.h>

#include <iostream>

int main() { std::cout << weft::norm({3, 4}).item<int>() << '\n'; }
