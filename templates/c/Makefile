CFLAGS ?= -O2 -Wall -Wextra

{{name}}.so: defense.c harness.h
	$(CC) $(CFLAGS) -shared -fPIC -o $@ defense.c

test: test.c defense.c harness.h
	$(CC) $(CFLAGS) -o test.out test.c defense.c
	./test.out

.PHONY: test
