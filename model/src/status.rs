use crate::word_enum;

word_enum! {
    /// How the attempt to read a target ended.
    pub enum Status {
        Ok = "ok",
        Empty = "empty",
        MissingEnv = "missing_env",
        NeedsArgs = "needs_args",
        NeedsNetwork = "needs_network",
        AuthRequired = "auth_required",
        Unreachable = "unreachable",
        NotFound = "not_found",
        InstallFailed = "install_failed",
        NoEntryPoint = "no_entry_point",
        Crashed = "crashed",
        Timeout = "timeout",
        ResourceLimit = "resource_limit",
        ProtocolError = "protocol_error",
        Unsupported = "unsupported",
        NotRun = "not_run",
        HarnessError = "harness_error",
    }
}

impl Status {
    /// The failure is toolsweep's or a registry's, and says nothing about the server.
    pub fn is_not_the_servers_fault(self) -> bool {
        matches!(self, Self::NotRun | Self::HarnessError)
    }

    /// The same version may give another result later, with no change on the user's side.
    pub fn may_pass(self) -> bool {
        self.is_not_the_servers_fault()
            || matches!(
                self,
                Self::Timeout | Self::Unreachable | Self::NotFound | Self::InstallFailed
            )
    }
}
