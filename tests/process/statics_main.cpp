// Linked with plugin.cpp, whose static object is then the program's own.
int main() {}
