//! Large and hostile inputs cost linear time, or are refused quickly.
