/* How libgsim reports failure. It never exits, aborts or prints by itself. */
#ifndef GSIM_ERROR_H
#define GSIM_ERROR_H

typedef enum gsim_status {
    GSIM_OK = 0,
    GSIM_BAD_INPUT = 1, /* a file, option or program that gsim cannot use */
    GSIM_FAILED = 2,    /* the run, the recorded program or the host failed */
    GSIM_CANCELLED = 3  /* the progress callback asked to stop */
} gsim_status;

/* Filled in by a function that returns false or NULL, and left alone otherwise. */
typedef struct gsim_error {
    gsim_status status;
    char message[4096];
} gsim_error;

#endif
