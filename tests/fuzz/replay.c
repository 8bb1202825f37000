// Runs a fuzz target on the files that it is given, without libFuzzer.
#include "fuzz/fuzz.h"

int main(int argc, char **argv) {
    static uint8_t data[1 << 20];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rbe");
        if (!file) return perror(argv[i]), 1;
        const size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        puts(argv[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(data, size);
    }
    return argc > 1 ? 0 : 1;
}
