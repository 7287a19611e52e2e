#include "frontends/rest/socket_owner.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <unistd.h>

namespace bergy::server {

std::optional<uid_t> SocketOwner(const Address& own, const Address& peer) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const int family = own.host.find(':') == std::string::npos ? AF_INET : AF_INET6;
  request.header = {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST};
  request.body.sdiag_family = family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.body.id;
  id.idiag_sport = htons(own.port);
  id.idiag_dport = htons(peer.port);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  if (inet_pton(family, own.host.c_str(), id.idiag_src) != 1 ||
      inet_pton(family, peer.host.c_str(), id.idiag_dst) != 1) {
    return std::nullopt;
  }

  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (kernel < 0) return std::nullopt;
  const bool answered = send(kernel, &request, sizeof request, 0) == sizeof request &&
                        recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply &&
                        reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
  close(kernel);
  // A socket that was closed has no inode and passes for root's. For want of a connection, the
  // answer is about a listener.
  if (!answered || reply.body.idiag_inode == 0 || reply.body.id.idiag_dport != id.idiag_dport) {
    return std::nullopt;
  }
  return reply.body.idiag_uid;
}

}  // namespace bergy::server
