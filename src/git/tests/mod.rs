//! Real git in scratch folders.
