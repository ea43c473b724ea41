//! A network link on loopback that can be cut.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpSocket, TcpStream},
    runtime::Runtime,
    sync::watch,
};

use crate::background;

/// Forwards connections to a server, which sees them come from the link's own address.
pub struct Link {
    pub address: SocketAddr,
    cut: watch::Sender<bool>,
    _runtime: Runtime,
}

impl Link {
    pub fn open(own: Ipv4Addr, server: SocketAddr) -> Self {
        let runtime = background();
        let listener = runtime.block_on(TcpListener::bind((own, 0))).unwrap();
        let address = listener.local_addr().unwrap();
        let (cut, is_cut) = watch::channel(false);
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(forward(client, own, server, is_cut.clone()));
            }
        });
        Self {
            address,
            cut,
            _runtime: runtime,
        }
    }

    /// While it is cut, nothing passes and nothing fails. What was sent arrives late.
    pub fn set_cut(&self, cut: bool) {
        self.cut.send_replace(cut);
    }
}

async fn forward(
    mut client: TcpStream,
    own: Ipv4Addr,
    server: SocketAddr,
    mut is_cut: watch::Receiver<bool>,
) -> std::io::Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((own, 0).into())?;
    let mut server = socket.connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let mut copying = std::pin::pin!(copy_bidirectional(&mut client, &mut server));
    while is_cut.wait_for(|cut| !cut).await.is_ok() {
        tokio::select! {
            ended = &mut copying => return ended.map(drop),
            _ = is_cut.changed() => {}
        }
    }
    Ok(())
}
