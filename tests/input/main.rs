//! What users hand to the command: schemas, files as people save them, limits and closed pipes.

mod schemas;
