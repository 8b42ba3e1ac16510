//! Keeps an application running in every node pool.
