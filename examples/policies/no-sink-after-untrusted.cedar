permit (principal, action, resource);

@id("no sink after untrusted text")
forbid (principal, action, resource)
when { context.effect == "external" && context.untrusted };
