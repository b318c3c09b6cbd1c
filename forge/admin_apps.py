from django.contrib.admin.apps import AdminConfig


class ForgeAdminConfig(AdminConfig):
    default_site = "forge.admin_site.AdminSite"
