//! The most that one file may ask of us.

/// Room for `kubectl get -o yaml` of the largest clusters' nodes.
pub const FILE_MIB: u64 = 128;
/// Levels of nesting. A pod template in a YurtAppSet in a List reaches about 25.
pub const DEPTH: usize = 100;
/// Values that a file's aliases may stand for in all, such as 200 for each of 10,000 pools.
pub const ALIASED_VALUES: usize = 2_000_000;

pub fn too_deep() -> String {
    format!("values are nested more than {DEPTH} deep")
}

pub fn too_many_aliased() -> String {
    format!("the aliases in this file stand for more than {ALIASED_VALUES} values")
}
