//! Which addresses a probe may connect to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::fault::Fault;

/// How far an endpoint's address is trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// It came from a listing: nothing private.
    Listed,
    /// The user typed it: its own host may be private, but no other that it leads to.
    Given,
    AllowPrivate,
}

impl Reach {
    pub(super) fn allows_private(self, home: &Url, url: &Url) -> bool {
        match self {
            Self::Listed => false,
            Self::Given => url.host() == home.host(),
            Self::AllowPrivate => true,
        }
    }
}

/// A literal address never reaches a resolver, so it is judged here.
pub(super) fn refuse_private_literal(url: &Url) -> Result<(), Fault> {
    let address = match url.host() {
        Some(Host::Ipv4(address)) => IpAddr::V4(address),
        Some(Host::Ipv6(address)) => IpAddr::V6(address),
        _ => return Ok(()),
    };
    if is_public(address) {
        Ok(())
    } else {
        Err(Fault::Private(address.to_string()))
    }
}

/// Gives the name's addresses, if all are public.
pub(super) async fn refuse_private_name(name: &str) -> Result<Vec<SocketAddr>, Fault> {
    let unknown = |error| Fault::Unreachable(format!("its name does not resolve: {error}"));
    let addresses: Vec<_> = tokio::net::lookup_host((name, 0))
        .await
        .map_err(unknown)?
        .collect();
    match addresses.iter().all(|address| is_public(address.ip())) {
        true => Ok(addresses),
        false => Err(Fault::Private(name.to_owned())),
    }
}

/// Judges the very addresses that are then dialled, so a name cannot change its answer in between.
pub(super) struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses = refuse_private_name(name.as_str()).await?;
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_special = match address.octets() {
        // "This network"; multicast, reserved and broadcast.
        [0 | 224.., ..] => true,
        // Carrier-grade NAT; benchmarking.
        [100, 64..=127, ..] | [198, 18 | 19, ..] => true,
        // Protocol assignments; 6to4 relays.
        [192, 0, 0, _] | [192, 88, 99, _] => true,
        // Azure's host agent, which has a public-looking address.
        [168, 63, 129, 16] => true,
        _ => {
            address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || address.is_documentation()
        }
    };
    !is_special
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        // Protocol assignments, Teredo among them; documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(host: &str) -> bool {
        refuse_private_literal(&Url::parse(&format!("http://{host}/")).unwrap()).is_err()
    }

    #[test]
    fn refuses_every_kind_of_private_address_in_any_spelling() {
        let hosts = "0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 \
            169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 224.0.0.1 \
            255.255.255.255 [::] [::1] [::10.0.0.1] [::ffff:127.0.0.1] [::ffff:0:10.0.0.1] [64:ff9b::10.0.0.1] \
            [64:ff9b:1::1] [2002:c0a8:101::] [2001::1] [2001:db8::1] [fc00::1] [fd00::1] [fe80::1] [fec0::1] [ff02::1]";
        for host in hosts.split_whitespace() {
            assert!(is_refused(host), "{host}");
        }
    }

    #[test]
    fn admits_their_public_neighbours() {
        let hosts = "11.0.0.1 100.63.255.255 100.128.0.1 172.15.255.255 172.32.0.1 198.20.0.1 223.255.255.1 \
            [2a00::1] [2001:200::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1] [2002:b00:1::]";
        for host in hosts.split_whitespace() {
            assert!(!is_refused(host), "{host}");
        }
    }
}
